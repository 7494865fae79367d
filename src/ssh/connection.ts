import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClientCallback, ClientChannel } from 'ssh2';
import { formatDuration } from '../model/duration.js';
import { onAbort, type Deadlines } from './deadline.js';
import { lastWords, sshError } from './failures.js';
import type { LoggedIn } from './handshake.js';

const SILENCE_CHECKS = 13;
const LONGEST_SESSION_PAUSE_MS = 250;
const ADMINISTRATIVELY_PROHIBITED = 1;

/** A connection that has logged in: it opens channels, and knows when it is lost. */
export class Connection {
  private readonly loss = new AbortController();
  /** Aborts with a `disconnected` error. */
  readonly lost = this.loss.signal;

  constructor(
    readonly address: string,
    private readonly link: LoggedIn,
    readonly deadlines: Deadlines,
  ) {
    setMaxListeners(0, this.lost);
    link.client.on('error', (error) => this.drop(lastWords(error.message)));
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

  /** Starts a command in the login shell. A host that is out of sessions (MaxSessions) is asked until `failed` aborts. */
  async exec(command: string, failed: AbortSignal): Promise<ClientChannel> {
    for (let pause = 10; ; pause = Math.min(pause * 2, LONGEST_SESSION_PAUSE_MS)) {
      const opened = await this.openChannel((done) => this.link.client.exec(command, done), failed);
      if (!(opened instanceof Error)) return opened;
      if (!('reason' in opened))
        throw sshError('login-refused', `${this.address} does not let this login run commands`);
      await sleep(pause, undefined, { signal: failed });
    }
  }

  async forward(host: string, port: number, failed: AbortSignal): Promise<ClientChannel | 'prohibited' | Error> {
    const opened = await this.openChannel(
      (done) => this.link.client.forwardOut('127.0.0.1', 0, host, port, done),
      failed,
    );
    return 'reason' in opened && opened.reason === ADMINISTRATIVELY_PROHIBITED ? 'prohibited' : opened;
  }

  /** Resolves with the host's refusal, if that is its answer. */
  private async openChannel(
    request: (done: ClientCallback) => void,
    failed: AbortSignal,
  ): Promise<ClientChannel | Error> {
    failed.throwIfAborted();
    if (!this.link.socket.writable) this.drop('the host hung up');
    this.lost.throwIfAborted();
    const opened = await new Promise<ClientChannel | Error>((resolve) =>
      request((error, channel) => resolve(error ?? channel)),
    );
    this.lost.throwIfAborted();
    if (opened instanceof Error) return opened;
    opened.on('error', () => {});
    onAbort(failed, () => discard(opened));
    failed.throwIfAborted();
    return opened;
  }

  /**
   * Any byte is a sign of life, since a ping can be stuck behind a long transfer. Checks are counted instead of time,
   * so that a stall of this process is not blamed on the host.
   */
  private watchForSilence(): void {
    const { silenceMs } = this.deadlines;
    let bytesRead = this.link.socket.bytesRead;
    let silentChecks = 0;
    const timer = setInterval(() => {
      silentChecks = this.link.socket.bytesRead === bytesRead ? silentChecks + 1 : 0;
      bytesRead = this.link.socket.bytesRead;
      if (silentChecks >= SILENCE_CHECKS) this.drop(`no answer for ${formatDuration(silenceMs)}`);
    }, silenceMs / SILENCE_CHECKS).unref();
    onAbort(this.lost, () => clearInterval(timer));
  }

  private drop(why: string): void {
    this.loss.abort(sshError('disconnected', `Lost the connection to ${this.address}: ${why}`));
    this.link.socket.destroy();
  }
}

/** ssh2 holds on to a channel until all its output has been read. */
export function discard(channel: ClientChannel): void {
  channel.removeAllListeners('data').resume();
  channel.stderr.removeAllListeners('data').resume();
  channel.close();
}
