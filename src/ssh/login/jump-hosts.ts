import { isDeepStrictEqual } from 'node:util';
import { SshError } from '../../model/shell.js';
import type { Route } from '../config/route.js';
import type { Approach, Connection, Transport } from '../connection.js';
import { hostAndPort } from '../failures.js';
import type { KnownHosts } from '../keys/host-keys.js';

interface Attempt {
  readonly route: Route;
  readonly connection: Promise<Connection>;
  failedAt?: number;
}

/** So that a thousand hosts do not each repeat a failed login. */
const FAILURE_KEPT_MS = 5000;

/** Approaches machines through their jump hosts. Each jump host has one connection, and one attempt at a time. */
export class JumpHosts {
  private readonly attempts = new Map<string, Attempt>();

  constructor(
    private readonly transport: Transport,
    private readonly knownHosts: KnownHosts,
    private readonly pins: Map<string, string>,
    private readonly closing: AbortSignal,
  ) {}

  async approach(route: Route, signal: AbortSignal): Promise<Approach> {
    const { via } = route;
    if (!via) return this.transport.approach(route, undefined, signal);
    // Whatever befalls the jump host says nothing about the machine behind it.
    const blameBastion = (error: unknown): never => {
      this.closing.throwIfAborted();
      if (!(error instanceof SshError)) throw error;
      const message = `Cannot reach ${route.address} through ${via.address}: ${error.message}`;
      const next = error.failure === 'host-key-changed' ? trustAdvice(via) : 'Check that you can ssh to the jump host.';
      throw new SshError('unresolved', { message, next });
    };
    const bastion = await this.connect(via).catch(blameBastion);
    const explain = (error: unknown): never => {
      if (bastion.lost.aborted) blameBastion(bastion.lost.reason);
      throw error;
    };
    const approach = await this.transport.approach(route, bastion, signal).catch(explain);
    return { ...approach, logIn: (pinnedKey, closing) => approach.logIn(pinnedKey, closing).catch(explain) };
  }

  private async connect(route: Route): Promise<Connection> {
    const id = idOf(route);
    for (;;) {
      const attempt = this.attempts.get(id);
      if (!attempt) return this.attempt(id, route);
      try {
        const connection = await attempt.connection;
        if (!connection.lost.aborted) return connection;
      } catch (error) {
        const otherLoginMayWork =
          error instanceof SshError && error.failure !== 'unreachable' && !isDeepStrictEqual(attempt.route, route);
        const isRecent = performance.now() - (attempt.failedAt ?? 0) < FAILURE_KEPT_MS;
        if (isRecent && !otherLoginMayWork) throw error;
      }
      if (this.attempts.get(id) === attempt) this.attempts.delete(id);
    }
  }

  private attempt(id: string, route: Route): Promise<Connection> {
    const attempt: Attempt = { route, connection: this.logIn(route) };
    attempt.connection.catch(() => (attempt.failedAt = performance.now()));
    this.attempts.set(id, attempt);
    return attempt.connection;
  }

  /** Here known_hosts outranks the pin, which gives the operator a way to accept a new key. */
  private async logIn(route: Route): Promise<Connection> {
    const pin = `jump:${hostAndPort(route.hostName, route.port)}`;
    const pinnedKey = this.knownHosts.lists(route) ? undefined : this.pins.get(pin);
    const connection = await (await this.approach(route, this.closing)).logIn(pinnedKey, this.closing);
    this.pins.set(pin, connection.hostKey);
    return connection;
  }
}

function idOf({ user, hostName, port, proxyCommand, via }: Route): string {
  return JSON.stringify([user, hostName, port, proxyCommand, via && idOf(via)]);
}

function trustAdvice({ address }: Route): string {
  return `Check the key of the jump host ${address}, then connect to it once with ssh so that known_hosts has it.`;
}
