import { onTestFinished } from 'vitest';
import type { Login } from '../../src/model/login.js';
import { SshError, type Shell } from '../../src/model/shell.js';
import { ShellPool, type PoolOptions } from '../../src/ssh/pool.js';
import { LOOPBACK } from './network.js';

export const PATIENTLY = { timeoutMs: 30_000 };

/** A pool that knows nothing of the user's own keys and agent, and is closed when the test ends. */
export function newPool(options: Partial<PoolOptions> = {}): ShellPool {
  const pool = new ShellPool({ connectTimeoutMs: 20_000, parallel: 4, env: { HOME: '/nonexistent' }, ...options });
  onTestFinished(() => pool.closeAll());
  return pool;
}

export function open(login: Login, options: Partial<PoolOptions> = {}): Promise<Shell> {
  return newPool(options).open({ address: LOOPBACK, logins: [login] });
}

export async function failureOf(promise: Promise<unknown>): Promise<SshError> {
  const outcome = await promise.catch((error: unknown) => error);
  if (outcome instanceof SshError) return outcome;
  throw new Error('Expected an SshError', { cause: outcome });
}
