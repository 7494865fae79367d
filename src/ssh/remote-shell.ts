import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import { formatDuration } from '../model/duration.js';
import type { Login } from '../model/login.js';
import { OperatorError } from '../model/problem.js';
import type { RunOptions, RunResult, Shell } from '../model/shell.js';
import { discard, type Connection } from './connection.js';
import { onAbort, within } from './deadline.js';
import { hostAndPort, lastWords, sshError } from './failures.js';
import { holdInput } from './input.js';
import { Session } from './session.js';
import { openTunnel } from './tunnel.js';
import { uploadScript } from './upload.js';

/** OpenSSH allows ten by default. Two are left for tunnels through bash. */
const MAX_SESSIONS = 8;
const SLOWEST_UPLOAD_BYTES_PER_MS = 100;

export class RemoteShell implements Shell {
  readonly address: string;
  readonly hostKey: string;
  localAddress: string | undefined;
  private readonly inSessionSlot = pLimit(MAX_SESSIONS);
  private waiting: Session | undefined;

  /** Proves that the login can become root. The session that proved it waits for the first script. */
  static async over(connection: Connection, login: Login): Promise<RemoteShell> {
    const shell = new RemoteShell(connection, login);
    await shell.timed('Starting a shell', connection.deadlines.channelMs, async (failed) => {
      const session = await Session.start(connection, login, failed);
      await session.ready;
      shell.localAddress = session.localAddress;
      shell.waiting = session;
      void session.ended.then(() => (shell.waiting = undefined));
    });
    return shell;
  }

  private constructor(
    private readonly connection: Connection,
    readonly login: Login,
  ) {
    this.address = connection.address;
    this.hostKey = connection.hostKey;
  }

  get isOpen(): boolean {
    return !this.connection.lost.aborted;
  }

  run(script: string, options: RunOptions): Promise<RunResult> {
    return this.timed('A command', options.timeoutMs, (failed) =>
      this.inSessionSlot(() => {
        // A command that outlives its deadline gives up its slot.
        const abandoned = new Promise<never>((_, reject) => onAbort(failed, reject));
        return Promise.race([abandoned, this.takeSession(failed).then((session) => session.run(script, options))]);
      }),
    ).finally(holdInput(options));
  }

  async upload(path: string, content: string | Uint8Array, mode: number): Promise<void> {
    const bytes = Buffer.byteLength(content);
    const timeoutMs = this.connection.deadlines.uploadMs + bytes / SLOWEST_UPLOAD_BYTES_PER_MS;
    const { code, stderr } = await this.run(uploadScript(path, bytes, mode), { timeoutMs, stdin: content });
    if (code === 0) return;
    const message = `Cannot write ${path} on ${this.address}: ${lastWords(stderr)}`;
    throw new OperatorError({ code: 'upload-failed', message, next: 'Check that its disk is writable and not full.' });
  }

  tunnel(address: string, port: number): Promise<Duplex> {
    return this.timed(`Connecting to ${hostAndPort(address, port)}`, this.connection.deadlines.channelMs, (failed) =>
      openTunnel(this.connection, { address, port }, () => this.takeSession(failed), failed),
    );
  }

  close(): void {
    this.connection.close();
  }

  private async takeSession(failed: AbortSignal): Promise<Session> {
    failed.throwIfAborted();
    const session = this.waiting;
    if (!session) return Session.start(this.connection, this.login, failed);
    this.waiting = undefined;
    onAbort(failed, () => discard(session.channel));
    return session;
  }

  private timed<T>(what: string, ms: number, work: (failed: AbortSignal) => Promise<T>): Promise<T> {
    const expired = (): Error =>
      sshError('timeout', `${what} on ${this.address} did not finish in ${formatDuration(ms)}`);
    return within({ ms, signal: this.connection.lost, expired }, work);
  }
}
