import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import type { Login } from '../../model/login.js';
import { type RunOptions, type RunResult, type Shell, SshError } from '../../model/shell.js';
import { formatDuration } from '../../util/duration.js';
import type { Route } from '../config/route.js';
import type { Connection } from '../connection.js';
import { onAbort, within } from '../deadline.js';
import { errorTail, hostAndPort, sshError } from '../failures.js';
import { relayThroughBash } from '../tunnel/bash-tunnel.js';
import { asStream } from '../tunnel/channel-stream.js';
import { ChannelQueue } from './channel-queue.js';
import type { Account } from './launcher.js';
import { ScriptRun } from './script-run.js';

/** OpenSSH allows ten by default. Two are left for tunnels through bash. */
const MAX_SESSIONS = 8;

/** A root shell over one connection of either transport. */
export class RemoteShell implements Shell {
  readonly address: string;
  readonly hostKey: string;
  readonly lost: AbortSignal;
  localAddress: string | undefined;
  tunnelsAreScarce = false;
  private readonly inSessionSlot = pLimit(MAX_SESSIONS);
  private readonly sessions: ChannelQueue;
  private waiting: ScriptRun | undefined;

  /** Proves that the login can become root, or else closes the connection. */
  static async over(connection: Connection, { address, user, login }: Route): Promise<RemoteShell> {
    const sudoPassword = login.sudoPassword ?? login.password;
    const start = (needsTerminal: boolean): Promise<RemoteShell> =>
      new RemoteShell(connection, login, { address, user, sudoPassword, needsTerminal }).becomeRoot();
    try {
      return await start(false).catch((error: unknown) => {
        if (wantsTerminal(error)) return start(true);
        throw error;
      });
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  private constructor(
    private readonly connection: Connection,
    readonly login: Login,
    private readonly account: Account,
  ) {
    this.address = connection.address;
    this.hostKey = connection.hostKey;
    this.lost = connection.lost;
    this.sessions = new ChannelQueue(connection);
  }

  get isOpen(): boolean {
    return !this.connection.lost.aborted;
  }

  run(script: string, options: RunOptions): Promise<RunResult> {
    const { timeoutMs, stretches } = options;
    const ms = stretches ? Math.max(timeoutMs, this.connection.deadlines.connectMs) : timeoutMs;
    return this.timed('A command', ms, (failed, progressed) =>
      this.inSessionSlot(() => {
        // A command that outlives its deadline gives up its slot.
        const abandoned = new Promise<never>((_, reject) => onAbort(failed, reject));
        const running = this.takeSession(failed).then((session) => {
          if (stretches) session.channel.stdout.on('data', progressed);
          return session.run(script, options);
        });
        return Promise.race([abandoned, running]);
      }),
    );
  }

  tunnel(host: string, port: number, isSpare = false): Promise<Duplex> {
    const name = hostAndPort(host, port);
    return this.timed(`Connecting to ${name}`, this.connection.deadlines.channelMs, async (failed) => {
      const forwarded = await this.connection.forward(host, port, failed);
      this.tunnelsAreScarce ||= forwarded === 'prohibited';
      if (isSpare && forwarded === 'prohibited') throw sshError('tunnel-refused', `${this.address} forwards nothing`);
      const channel =
        forwarded === 'prohibited' ? await relayThroughBash(await this.takeSession(failed), host, port) : forwarded;
      if (channel instanceof Error)
        throw sshError('tunnel-refused', `${this.address} cannot connect to ${name}: ${errorTail(channel.message)}`);
      return asStream(channel, this.lost);
    });
  }

  close(): void {
    this.connection.close();
  }

  /** The session that proves it waits for the first script. */
  private becomeRoot(): Promise<this> {
    return this.timed('Starting a shell', this.connection.deadlines.channelMs, async (failed) => {
      const session = await ScriptRun.start(this.sessions, this.account, failed);
      await session.ready;
      this.localAddress = session.localAddress;
      this.waiting = session;
      void session.channel.ended.then(() => (this.waiting = undefined));
      return this;
    });
  }

  private async takeSession(failed: AbortSignal): Promise<ScriptRun> {
    failed.throwIfAborted();
    const session = this.waiting;
    if (!session) return ScriptRun.start(this.sessions, this.account, failed);
    this.waiting = undefined;
    onAbort(failed, () => session.channel.discard());
    return session;
  }

  private timed<T>(
    what: string,
    ms: number,
    work: (failed: AbortSignal, progressed: () => void) => Promise<T>,
  ): Promise<T> {
    const expired = (): Error =>
      sshError('timeout', `${what} on ${this.address} did not finish in ${formatDuration(ms)}`);
    return within({ ms, signal: this.connection.lost, expired }, work);
  }
}

/** The complaint is in the host's language, in most of which one of these words survives. */
function wantsTerminal(error: unknown): boolean {
  return error instanceof SshError && error.failure === 'sudo-refused' && /\btty\b|terminal/i.test(error.message);
}
