import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { type Shell, type ShellOpener, SshError, type SshTarget } from '../../model/shell.js';
import { type Route, routeTo, wayOf } from '../config/route.js';
import { SshConfig } from '../config/ssh-config.js';
import type { InSlot, Surroundings, Transport } from '../connection.js';
import { type Deadlines, deadlinesFor, newController, onAbort } from '../deadline.js';
import type { RemoteShell } from '../exec/remote-shell.js';
import { sshError } from '../failures.js';
import { KnownHosts } from '../keys/host-keys.js';
import { JumpHosts } from '../login/jump-hosts.js';
import { logIn } from '../login/log-in.js';
import { ConnectionLimiter } from './connection-limiter.js';
import { PooledShell } from './pooled-shell.js';

export interface PoolOptions {
  readonly connectTimeoutMs: number;
  /** Handshakes in flight at once. A host takes no place until it has greeted us. */
  readonly parallel: number;
  /** Refuses a host that has neither a pinned key nor a line in known_hosts. */
  readonly strictHostKeys?: boolean;
  /** The keys of jump hosts, by `jump:host:port`. The pool reads it and adds to it; the caller keeps it. */
  readonly pins?: Map<string, string>;
  /** Beyond this many connections the idle ones are closed. Their shells reconnect when they are next used. */
  readonly maxOpen?: number;
  /** While this many connections have a command or a tunnel, logins wait. */
  readonly maxBusy?: number;
  /** Hosts that are being dialled or logged in to at once. */
  readonly maxConnecting?: number;
  /** For HOME, SSH_AUTH_SOCK and the commands that are run here. */
  readonly env?: NodeJS.ProcessEnv;
  readonly deadlines?: Partial<Omit<Deadlines, 'connectMs'>>;
}

interface Attempt {
  readonly target: SshTarget;
  readonly shell: Promise<RemoteShell>;
}

const DEFAULT_MAX_OPEN = 256;
const DEFAULT_MAX_BUSY = 64;
const DEFAULT_MAX_CONNECTING = 512;

/** The pool of connections, over whichever transport it is given. */
export class TransportPool implements ShellOpener {
  private readonly config: SshConfig;
  private readonly newBastions: () => JumpHosts;
  private readonly inConnectingSlot: InSlot;
  private readonly census: ConnectionLimiter;
  private readonly shells = new Map<string, RemoteShell>();
  private readonly handles = new WeakMap<RemoteShell, Shell>();
  private readonly attempts = new Map<string, Attempt>();
  private closing = newController();
  private bastions: JumpHosts;

  constructor(options: PoolOptions, newTransport: (surroundings: Surroundings) => Transport) {
    const { env = process.env, pins = new Map<string, string>() } = options;
    const deadlines = { ...deadlinesFor(options.connectTimeoutMs), ...options.deadlines };
    const knownHosts = new KnownHosts(options.strictHostKeys ?? false);
    const maxBusy = options.maxBusy ?? Math.max(DEFAULT_MAX_BUSY, 2 * options.parallel);
    this.census = new ConnectionLimiter(options.maxOpen ?? DEFAULT_MAX_OPEN, maxBusy);
    const transport = newTransport({ env, deadlines, knownHosts, inHandshakeSlot: this.slots(options.parallel) });
    this.config = new SshConfig(env);
    this.inConnectingSlot = this.slots(options.maxConnecting ?? DEFAULT_MAX_CONNECTING);
    this.newBastions = () => new JumpHosts(transport, knownHosts, pins, this.closing.signal);
    this.bastions = this.newBastions();
  }

  async open(target: SshTarget): Promise<Shell> {
    const { signal } = this.closing;
    const shell = await this.connect(target, signal);
    const handle = this.handles.get(shell) ?? new PooledShell(shell, this.census, (same) => this.connect(same, signal));
    this.handles.set(shell, handle);
    return handle;
  }

  /** Ends every connection and every attempt at one. The pool can be used again. */
  closeAll(): void {
    this.closing.abort(sshError('disconnected', 'The SSH connections were closed'));
    this.closing = newController();
    this.bastions = this.newBastions();
    this.shells.clear();
    this.attempts.clear();
  }

  /** Without the wait for room, logins would outrun slow commands, and every host would be connected at once. */
  private slots(count: number): InSlot {
    const limit = pLimit(count);
    return (work) => limit(() => this.census.room().then(work));
  }

  private async connect(target: SshTarget, closing: AbortSignal): Promise<RemoteShell> {
    const { address, pinnedKey } = target;
    for (;;) {
      closing.throwIfAborted();
      const shell = this.shells.get(address);
      if (shell?.isOpen && (pinnedKey === undefined || pinnedKey === shell.hostKey)) return shell;
      const attempt = this.attempts.get(address);
      if (!attempt) return this.attempt(target, closing);
      await attempt.shell.catch((error: unknown) => {
        if (this.wouldFailAlike(attempt.target, target, error)) throw error;
      });
    }
  }

  private attempt(target: SshTarget, closing: AbortSignal): Promise<RemoteShell> {
    const { address, pinnedKey } = target;
    const shell = this.inConnectingSlot(async () => {
      closing.throwIfAborted();
      const opened = await logIn(this.routesTo(target), pinnedKey, this.bastions, closing);
      closing.throwIfAborted();
      this.shells.set(address, opened);
      this.census.add(opened);
      onAbort(opened.lost, () => this.shells.get(address) === opened && this.shells.delete(address));
      return opened;
    }).finally(() => closing.aborted || this.attempts.delete(address));
    this.attempts.set(address, { target, shell });
    return shell;
  }

  private routesTo({ address, logins }: SshTarget): Route[] {
    return (logins.length === 0 ? [{}] : logins).map((login) => routeTo(this.config, address, login));
  }

  private wouldFailAlike(tried: SshTarget, wanted: SshTarget, error: unknown): boolean {
    if (!(error instanceof SshError && error.failure === 'unreachable')) return isDeepStrictEqual(tried, wanted);
    const silent = this.routesTo(tried).map(wayOf);
    return this.routesTo(wanted).every((route) => silent.includes(wayOf(route)));
  }
}
