import { constants } from 'node:os';
import type { ClientCallback, ClientChannel } from 'ssh2';
import { formatDuration } from '../../util/duration.js';
import type { Channel, Connection } from '../connection.js';
import { type Deadlines, newController, onAbort } from '../deadline.js';
import { errorTail, sshError } from '../failures.js';
import type { LoggedIn } from './handshake.js';

const SILENCE_CHECKS = 13;
const ADMINISTRATIVELY_PROHIBITED = 1;

export class BuiltinConnection implements Connection {
  private readonly loss = newController();
  readonly lost = this.loss.signal;

  constructor(
    readonly address: string,
    private readonly link: LoggedIn,
    readonly deadlines: Deadlines,
  ) {
    link.client.on('error', (error) => this.drop(errorTail(error.message)));
    link.client.on('end', () => this.drop('the host hung up')).on('close', () => this.drop('the host hung up'));
    this.watchForSilence();
  }

  get hostKey(): string {
    return this.link.hostKey;
  }

  close(): void {
    if (!this.lost.aborted) this.link.client.end();
    this.drop('it was closed');
  }

  async exec(command: string, failed: AbortSignal): Promise<Channel | 'busy'> {
    const opened = await this.openChannel((done) => this.link.client.exec(command, done), failed);
    if (!(opened instanceof Error)) return opened;
    if ('reason' in opened) return 'busy';
    throw sshError('login-refused', `${this.address} does not let this login run commands`);
  }

  async forward(host: string, port: number, failed: AbortSignal): Promise<Channel | 'prohibited' | Error> {
    const opened = await this.openChannel(
      (done) => this.link.client.forwardOut('127.0.0.1', 0, host, port, done),
      failed,
    );
    if (!(opened instanceof Error)) return opened;
    if ('reason' in opened && opened.reason === ADMINISTRATIVELY_PROHIBITED) return 'prohibited';
    return new Error(errorTail(opened.message.replace('(SSH) Channel open failure:', '')));
  }

  /** ssh2 has no ping of its own to await. To cancel a forwarding that does not exist changes nothing, and is answered. */
  async ping(): Promise<void> {
    this.checkLink();
    await new Promise((resolve) => this.link.client.unforwardIn('localhost', 0, resolve));
    this.checkLink();
  }

  private checkLink(): void {
    if (!this.link.socket.writable) this.drop('the host hung up');
    this.lost.throwIfAborted();
  }

  /** Resolves with the host's refusal, if that is its answer. */
  private async openChannel(request: (done: ClientCallback) => void, failed: AbortSignal): Promise<Channel | Error> {
    failed.throwIfAborted();
    this.checkLink();
    const opened = await new Promise<ClientChannel | Error>((resolve) =>
      request((error, channel) => resolve(error ?? channel)),
    );
    this.lost.throwIfAborted();
    if (opened instanceof Error) return opened;
    const channel = asChannel(opened);
    onAbort(failed, () => channel.discard());
    failed.throwIfAborted();
    return channel;
  }

  /**
   * Any byte is a sign of life, since a ping can be stuck behind a long transfer. Checks are counted instead of time,
   * so that a stall of this process is not blamed on the host.
   */
  private watchForSilence(): void {
    const { silenceMs } = this.deadlines;
    let silentChecks = 0;
    this.link.socket.on('data', () => (silentChecks = 0));
    const timer = setInterval(() => {
      if (silentChecks++ >= SILENCE_CHECKS) this.drop(`no answer for ${formatDuration(silenceMs)}`);
    }, silenceMs / SILENCE_CHECKS).unref();
    onAbort(this.lost, () => clearInterval(timer));
  }

  private drop(why: string): void {
    this.loss.abort(sshError('disconnected', `Lost the connection to ${this.address}: ${why}`));
    this.link.socket.destroy();
  }
}

function asChannel(channel: ClientChannel): Channel {
  channel.on('error', () => {});
  return {
    stdin: channel,
    stdout: channel,
    stderr: channel.stderr,
    ended: exitStatusOf(channel),
    discard() {
      // ssh2 holds on to a channel until all its output has been read.
      channel.removeAllListeners('data').resume();
      channel.stderr.removeAllListeners('data').resume();
      channel.close();
    },
  };
}

async function exitStatusOf(channel: ClientChannel): Promise<number | undefined> {
  const stderrRead = new Promise((resolve) => channel.stderr.once('end', resolve));
  const status = await new Promise<number | undefined>((resolve) =>
    channel.once('close', (code: number | null | undefined, signal: NodeJS.Signals) =>
      resolve(code === null ? 128 + (constants.signals[signal] ?? 0) : code),
    ),
  );
  await stderrRead;
  return status;
}
