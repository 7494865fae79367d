import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import { execa } from 'execa';

/**
 * Becomes ssh, and leaves a watcher on a pipe from us. That closes however we end, SIGKILL included; the watcher then
 * removes the folder and ends the process group. Standard input would not do: Node closes it when ssh exits.
 */
const WATCHED = `{ read -r _ <&3; rm -rf -- "$0"; kill 0; } >/dev/null 2>&1 &
exec ssh "$@" 3<&-`;

const LINES_KEPT = 400;

/** The ssh process that holds a connection. It emits each line of its log. */
export class ControlMaster extends EventEmitter<{ line: [string] }> {
  readonly pid: number | undefined;
  /** The latest lines. */
  readonly log: string[] = [];
  /** True once it has logged in, false if it ends before that. */
  readonly ready: Promise<boolean>;
  readonly exited: Promise<unknown>;
  readonly stop: () => void;

  constructor(folder: string, sshArguments: readonly string[], env: NodeJS.ProcessEnv) {
    super();
    this.setMaxListeners(0);
    // In a group of its own, Ctrl-C does not cut the connection under a step that is finishing.
    const settings = { env, extendEnv: false, detached: true, buffer: false, reject: false } as const;
    const ssh = execa('/bin/sh', ['-c', WATCHED, folder, ...sshArguments], {
      ...settings,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    });
    createInterface({ input: ssh.stderr, crlfDelay: Infinity }).on('line', (line) => {
      if (this.log.push(line) > LINES_KEPT) this.log.shift();
      this.emit('line', line);
    });
    this.pid = ssh.pid;
    this.exited = new Promise((resolve) => {
      // execa's own promise would wait for the watcher too.
      ssh.once('error', resolve);
      ssh.stderr.once('close', resolve);
    });
    this.ready = new Promise((resolve) => {
      ssh.stdout.once('data', () => resolve(true));
      void this.exited.then(() => resolve(false));
    });
    this.stop = () => void ssh.stdio[3]?.destroy();
  }
}
