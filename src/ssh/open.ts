import type { ShellOpener } from '../model/shell.js';
import { type PoolOptions, TransportPool } from './pool/pool.js';

export interface ShellOptions extends PoolOptions {
  /** `system` drives the installed ssh, for certificates and hardware keys. */
  readonly transport: 'builtin' | 'system';
}

/** Loads only the transport that is asked for, since each is slow to import. Contacts nothing yet. */
export async function openShells(options: ShellOptions): Promise<ShellOpener> {
  if (options.transport === 'builtin') {
    const { ShellPool } = await import('./pool/shell-pool.js');
    return new ShellPool(options);
  }
  const { SystemTransport, checkSshVersion } = await import('./system/transport.js');
  await checkSshVersion(options.env ?? process.env);
  // Each connection here is a process and several pipes.
  const limits = { maxOpen: options.maxOpen ?? 128, maxConnecting: options.maxConnecting ?? 64 };
  return new TransportPool({ ...options, ...limits }, (surroundings) => new SystemTransport(surroundings));
}
