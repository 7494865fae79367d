import { setMaxListeners } from 'node:events';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { SshError, type Shell, type Shells, type SshTarget } from '../model/shell.js';
import { DEFAULT_DEADLINES, type Deadlines } from './deadline.js';
import { sshError } from './failures.js';
import { KnownHostsFile } from './host-keys.js';
import { Keyring } from './keyring.js';
import { logIn, portsOf, type Surroundings } from './log-in.js';
import type { RemoteShell } from './remote-shell.js';

export interface PoolOptions {
  readonly connectTimeoutMs: number;
  /** Handshakes in flight at once. A host takes no place until it has greeted us. */
  readonly parallel: number;
  /** For HOME and SSH_AUTH_SOCK. */
  readonly env?: NodeJS.ProcessEnv;
  readonly deadlines?: Partial<Omit<Deadlines, 'connectMs'>>;
}

interface Attempt {
  readonly target: SshTarget;
  readonly shell: Promise<RemoteShell>;
}

export class ShellPool implements Shells {
  private readonly surroundings: Surroundings;
  private readonly shells = new Map<string, RemoteShell>();
  private readonly attempts = new Map<string, Attempt>();
  private closing = newController();

  constructor({ connectTimeoutMs, parallel, env = process.env, deadlines }: PoolOptions) {
    const sshFolder = join(env.HOME || homedir(), '.ssh');
    this.surroundings = {
      deadlines: { ...DEFAULT_DEADLINES, ...deadlines, connectMs: connectTimeoutMs },
      sources: { keyring: new Keyring(), sshFolder, agentSocket: env.SSH_AUTH_SOCK },
      knownHosts: new KnownHostsFile(join(sshFolder, 'known_hosts')),
      inHandshakeSlot: pLimit(parallel),
    };
  }

  async open(target: SshTarget): Promise<Shell> {
    const { address, pinnedKey } = target;
    const { signal } = this.closing;
    for (;;) {
      signal.throwIfAborted();
      const shell = this.shells.get(address);
      if (shell?.isOpen && (pinnedKey === undefined || pinnedKey === shell.hostKey)) return shell;
      const attempt = this.attempts.get(address);
      if (!attempt) return this.attempt(target, signal);
      await attempt.shell.catch((error: unknown) => {
        if (wouldFailAlike(attempt.target, target, error)) throw error;
      });
    }
  }

  /** Ends every connection and every attempt at one. The pool can be used again. */
  closeAll(): void {
    this.closing.abort(sshError('disconnected', 'The SSH connections were closed'));
    this.closing = newController();
    this.shells.clear();
    this.attempts.clear();
  }

  private attempt(target: SshTarget, closing: AbortSignal): Promise<RemoteShell> {
    const shell = logIn(target, this.surroundings, closing)
      .then((opened) => {
        closing.throwIfAborted();
        this.shells.set(target.address, opened);
        return opened;
      })
      .finally(() => closing.aborted || this.attempts.delete(target.address));
    this.attempts.set(target.address, { target, shell });
    return shell;
  }
}

function wouldFailAlike(tried: SshTarget, wanted: SshTarget, error: unknown): boolean {
  const silent = error instanceof SshError && error.failure === 'unreachable';
  return silent ? portsOf(wanted).every((port) => portsOf(tried).includes(port)) : isDeepStrictEqual(tried, wanted);
}

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
