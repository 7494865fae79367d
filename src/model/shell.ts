import type { Duplex } from 'node:stream';
import type { Login } from './login.js';
import { OperatorError, type Problem } from './problem.js';

export interface RunOptions {
  readonly timeoutMs: number;
  /** The time starts again whenever the script prints, and is no shorter than the connect timeout. */
  readonly stretches?: boolean;
  /**
   * The script's standard input. Without it the script reads an empty one.
   *
   * A stream (a Readable, or any async iterable) is read only as fast as the host takes it, and is released when the
   * run ends, read or not. If it throws, the run rejects with its error. To the script that, like a lost connection,
   * is just an early end of input: have it check a length or a digest before it commits to anything.
   */
  readonly stdin?: string | Uint8Array | AsyncIterable<Uint8Array | string>;
  /** The bytes that a stream will give, if known. The run rejects if it gives more or fewer. */
  readonly stdinLength?: number;
}

export interface RunResult {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

/** One connection to one host, with root's rights. */
export interface Shell {
  readonly address: string;
  /** The key that the host showed, as in known_hosts: `ssh-ed25519 AAAA…`. */
  readonly hostKey: string;
  /** The login that was accepted: one of those that were offered, unchanged. */
  readonly login: Login;
  /** The address of this connection at the host's end. Behind NAT or a DNS name it is not `address`. */
  readonly localAddress: string | undefined;
  /** Each tunnel takes one of the host's few sessions, so none may be kept open while idle. Known once one has opened. */
  readonly tunnelsAreScarce?: boolean;
  /** Runs a bash script, which no process list shows. A non-zero exit is a result; no exit at all is an SshError. */
  run(script: string, options: RunOptions): Promise<RunResult>;
  /** A TCP connection made from the host. One that `isSpare` is refused where tunnels are scarce. */
  tunnel(host: string, port: number, isSpare?: boolean): Promise<Duplex>;
  close(): void;
}

export interface SshTarget {
  readonly address: string;
  /** Tried in order. */
  readonly logins: readonly Login[];
  /** The key on record, which outranks known_hosts. A host that shows another is sent no credential. */
  readonly pinnedKey?: string;
}

export type SshFailure =
  /** Silence, or no route: the machine may be off. */
  | 'unreachable'
  /** The machine answered, but no SSH session came of it: a closed port, or a failed handshake. */
  | 'no-ssh'
  /** The name has no address, or a jump host or proxy failed, which says nothing about the machine. */
  | 'unresolved'
  /** The key contradicts what is known, or nothing is known and host keys are checked strictly. */
  | 'host-key-changed'
  | 'login-refused'
  | 'sudo-refused'
  | 'tunnel-refused'
  /** After these two the command may still be running, so its outcome is unknown. */
  | 'disconnected'
  | 'timeout';

export class SshError extends OperatorError {
  override readonly name = 'SshError';

  constructor(
    readonly failure: SshFailure,
    problem: Omit<Problem, 'code'>,
    /** With `host-key-changed`: the key that the host showed. */
    readonly offeredKey?: string,
  ) {
    super({ code: failure, ...problem });
  }
}

/** Hands out one connection for each address. */
export interface ShellOpener {
  /** The address's open connection, or a new one if it has none or lost it. Rejects with an SshError. */
  open(target: SshTarget): Promise<Shell>;
  closeAll(): void;
}
