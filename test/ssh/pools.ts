import { onTestFinished } from 'vitest';
import type { Login } from '../../src/model/login.js';
import { type Shell, type ShellOpener, SshError } from '../../src/model/shell.js';
import { openShells, type ShellOptions } from '../../src/ssh/open.js';
import { type PoolOptions, ShellPool } from '../../src/ssh/pool/shell-pool.js';
import { LOOPBACK } from './network.js';

export const PATIENTLY = { timeoutMs: 30_000 };

/** A pool that knows nothing of the user's own keys and agent, and is closed when the test ends. */
export function newPool(options: Partial<PoolOptions> = {}): ShellPool {
  const pool = new ShellPool({ connectTimeoutMs: 20_000, parallel: 4, env: { HOME: '/nonexistent' }, ...options });
  onTestFinished(() => pool.closeAll());
  return pool;
}

export const TRANSPORTS = ['builtin', 'system'] as const;

export async function newShells({ env, ...options }: Partial<ShellOptions>): Promise<ShellOpener> {
  const defaults = { transport: 'builtin', connectTimeoutMs: 20_000, parallel: 4 } as const;
  const shells = await openShells({
    ...defaults,
    ...options,
    env: { PATH: process.env.PATH, HOME: '/nonexistent', ...env },
  });
  onTestFinished(() => shells.closeAll());
  return shells;
}

export async function open(login: Login, options: Partial<ShellOptions> = {}): Promise<Shell> {
  return (await newShells(options)).open({ address: LOOPBACK, logins: [login] });
}

export async function failureOf(promise: Promise<unknown>): Promise<SshError> {
  const outcome = await promise.catch((error: unknown) => error);
  if (outcome instanceof SshError) return outcome;
  throw new Error('Expected an SshError', { cause: outcome });
}
