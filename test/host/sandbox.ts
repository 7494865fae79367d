import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished } from 'vitest';
import { Machine } from '../../src/host/machine.js';
import type { Shell } from '../../src/model/shell.js';
import { describeUnless } from '../describe-unless.js';

const UNSHARE = [
  ...(process.getuid() === 0 ? [] : ['--map-root-user']),
  ...['--mount', '--pid', '--net', '--uts', '--ipc', '--cgroup', '--fork', '--kill-child'],
];

/** A suite that needs namespaces. */
export function describeInSandbox(name: string, suite: () => void): void {
  const { status, stderr, error } = spawnSync('unshare', [...UNSHARE, '--mount-proc', 'true'], { encoding: 'utf8' });
  const problem = status === 0 ? undefined : `unshare does not work here: ${error?.message ?? stderr.trim()}`;
  describeUnless(problem, name, suite);
}

/** A blank host, w1, for one test. Its files, processes and firewall are its own, and end with the test. */
export async function startSandbox() {
  const root = mkdtempSync(join(tmpdir(), 'muster-sandbox-'));
  const child = spawn('unshare', [...UNSHARE, 'bash', join(import.meta.dirname, 'sandbox.sh'), root], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  onTestFinished(async () => {
    child.stdin.end();
    await closed;
    rmdirSync(root);
  });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  expect((await replies.next()).value).toBe('ready');

  async function run(text: string) {
    child.stdin.write(`${Buffer.from(text).toString('base64')}\n`);
    const [code, ...streams] = (await replies.next()).value.split(' ');
    const [stdout, stderr] = streams.map((stream) => Buffer.from(stream, 'base64').toString());
    return { code: Number(code), stdout, stderr };
  }

  async function sh(text: string) {
    const { code, stdout, stderr } = await run(`set -e\n${text}`);
    expect(code, stderr).toBe(0);
    return stdout.trim();
  }

  /** Makes each file, with its folders. */
  function write(files: Record<string, string> | string[]) {
    const entries = Array.isArray(files) ? files.map((path) => [path, 'content']) : Object.entries(files);
    const commands = entries.map(
      ([path, text]) => `mkdir -p '${join(path, '..')}'; base64 -d <<< '${btoa(text)}' > '${path}'`,
    );
    return sh(commands.join('\n'));
  }

  /** Every file and link that a test or a script has left. */
  async function files() {
    const found = await sh(`find /etc /home /root /var/lib /var/log $(ls -d /mnt /data 2> /dev/null) \\
      -path /etc/alternatives -prune -o ! -type d ! -path /etc/hosts ! -path /etc/machine-id -print`);
    return found.split('\n').filter(Boolean).sort();
  }

  return { machine: new Machine({ address: 'w1', run } as unknown as Shell), sh, write, files };
}
