import type { Socket } from 'node:net';
import { execa } from 'execa';

// The pause lets the commands that the owner had started run out.
const script = 'read -r _ && exit; sleep 1; exec "$0" --import tsx cli.ts sweep';

/**
 * Starts a process that sweeps once this one is gone, however it ends: our death closes the pipe that it reads.
 * The function returned dismisses it.
 */
export function startReaper(): () => void {
  const reaper = execa('sh', ['-c', script, process.execPath], {
    cwd: import.meta.dirname,
    env: { NODE_OPTIONS: '' },
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
    reject: false,
  });
  reaper.unref();
  (reaper.stdin as Socket).unref();
  return () => void reaper.stdin.end('\n');
}
