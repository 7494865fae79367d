import type { Readable, Writable } from 'node:stream';
import type { Route } from './config/route.js';
import type { Deadlines } from './deadline.js';
import type { KnownHosts } from './keys/host-keys.js';

/** A command or a forwarded port on a connection. */
export interface Channel {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Once all the output has been read: the exit status, if the host sent one. */
  readonly ended: Promise<number | undefined>;
  discard(): void;
}

/** A connection that has logged in. A channel is discarded when its `failed` signal aborts. */
export interface Connection {
  readonly address: string;
  readonly hostKey: string;
  readonly deadlines: Deadlines;
  /** Aborts with a `disconnected` error. */
  readonly lost: AbortSignal;
  /** Starts a command in the login shell, unless the host is out of sessions (MaxSessions). */
  exec(command: string, failed: AbortSignal): Promise<Channel | 'busy'>;
  /** Resolves with the host's refusal, if that is its answer. */
  forward(host: string, port: number, failed: AbortSignal): Promise<Channel | 'prohibited' | Error>;
  /** Resolves once the host has answered something that was sent after this call. */
  ping(): Promise<void>;
  close(): void;
}

/** One implementation of SSH. It is only ever handed its own connections as `bastion`. */
export interface Transport {
  /** Goes as far towards a machine as it can without a credential. */
  approach(route: Route, bastion: Connection | undefined, signal: AbortSignal): Promise<Approach>;
}

export interface Approach {
  /** Checks the host's key, and only then logs in. `closing` ends the attempt, and later the connection. */
  logIn(pinnedKey: string | undefined, closing: AbortSignal): Promise<Connection>;
  abandon(): void;
}

export type InSlot = <Result>(work: () => Promise<Result>) => Promise<Result>;

/** What all the connections of a pool share. */
export interface Surroundings {
  readonly env: NodeJS.ProcessEnv;
  readonly deadlines: Deadlines;
  readonly knownHosts: KnownHosts;
  readonly inHandshakeSlot: InSlot;
}
