import { setImmediate as nextTurn } from 'node:timers/promises';
import { shellQuote } from '../../util/shell-quote.js';
import type { Channel, Connection, Surroundings } from '../connection.js';
import { type Deadlines, newController, onAbort } from '../deadline.js';
import { errorTail, hostAndPort, sshError } from '../failures.js';
import { clientArguments, escapeTokens } from './arguments.js';
import { type Client, startClient } from './client.js';
import type { ControlMaster } from './control-master.js';
import { complaintsIn } from './diagnosis.js';

/** What a client logs once the host has connected for it. */
export const FORWARDING = /master session id/;
const REFUSED = /Session open refused by peer/;
/** A client's host is a formality: the control socket decides. */
const ANY_HOST = 'host';

export interface ControlLink {
  readonly master: ControlMaster;
  readonly control: string;
  readonly hostKey: string;
}

/** A connection that a ControlMaster holds. Each channel is an ssh process of its own. */
export class SystemConnection implements Connection {
  private readonly loss = newController();
  readonly lost = this.loss.signal;
  readonly hostKey: string;
  readonly deadlines: Deadlines;
  private readonly env: NodeJS.ProcessEnv;

  constructor(
    readonly address: string,
    private readonly link: ControlLink,
    { deadlines, env }: Surroundings,
  ) {
    this.hostKey = link.hostKey;
    this.deadlines = deadlines;
    this.env = env;
    link.master.log.length = 0;
    void link.master.exited.then(() => this.drop(errorTail(complaintsIn(link.master.log))));
  }

  async exec(command: string, failed: AbortSignal): Promise<Channel | 'busy'> {
    // The empty line tells a session that has started from one that is about to be refused.
    const client = this.start(['--', ANY_HOST, `echo; ${command}`], failed);
    if (await client.started()) return client;
    if (REFUSED.test(client.complaint())) return 'busy';
    if (/mux_client|Control socket|kex_exchange/.test(client.complaint())) throw this.drop('ssh has ended');
    return client;
  }

  async forward(host: string, port: number, failed: AbortSignal): Promise<Channel | 'prohibited' | Error> {
    const refusal = this.watchRefusals();
    const client = this.start(['-v', '-W', hostAndPort(host, port), '--', ANY_HOST], failed);
    const opened = await client.started(FORWARDING);
    const reason = await refusal();
    client.stderr.resume();
    failed.throwIfAborted();
    if (opened) return client;
    if (!REFUSED.test(client.complaint())) throw this.drop('ssh has ended');
    return reason;
  }

  /** A session is the only request that a client can make and await. A refusal is an answer too. */
  async ping(): Promise<void> {
    const done = new AbortController();
    await this.exec('exit', done.signal).finally(() => done.abort());
    this.lost.throwIfAborted();
  }

  close(): void {
    this.drop('it was closed');
  }

  /** A ProxyCommand by which another master goes through this connection. */
  proxyCommandTo(host: string, port: number): string {
    const words = [...clientArguments(this.link.control), '-v', '-W', hostAndPort(host, port), '--', ANY_HOST];
    return escapeTokens(`ssh ${words.map(shellQuote).join(' ')}`);
  }

  /**
   * Only the master hears why a forwarding failed, and it does not say whose it was. The returned function stops the
   * watch, and gives all the reasons since it began.
   */
  watchRefusals(): () => Promise<'prohibited' | Error> {
    const reasons = new Set<string>();
    const listen = (line: string): void => {
      const reason = /^channel \d+: open failed: (?:connect failed: )?(.*)/.exec(line)?.[1];
      if (reason !== undefined && reason !== 'open failed') reasons.add(errorTail(reason));
    };
    this.link.master.on('line', listen);
    return async () => {
      await nextTurn();
      this.link.master.off('line', listen);
      const all = [...reasons].join('; ');
      return all.includes('administratively prohibited') ? 'prohibited' : new Error(all || 'no reason was given');
    };
  }

  private start(request: readonly string[], failed: AbortSignal): Client {
    failed.throwIfAborted();
    this.lost.throwIfAborted();
    const client = startClient([...clientArguments(this.link.control), ...request], this.env);
    onAbort(failed, () => client.discard());
    return client;
  }

  private drop(why: string): Error {
    this.loss.abort(sshError('disconnected', `Lost the connection to ${this.address}: ${why}`));
    this.link.master.stop();
    return this.lost.reason as Error;
  }
}
