import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Operator } from './operator.js';

export interface LinkOptions {
  /** Added to each round trip, except that of TCP's own handshake. */
  readonly roundTripMs?: number;
  /** For all connections together, in each direction. */
  readonly megabits?: number;
}

const FIRST_PORT = 20_000;

/**
 * While `work` runs, the operator's SSH to these hosts goes through a TCP proxy. The hosts reach each other as before.
 * Returns the result, and the bytes that went from the operator to the hosts.
 */
export async function overSlowLink<Result>(
  { lab, folder }: Operator,
  hosts: number[],
  options: LinkOptions,
  work: () => Promise<Result>,
): Promise<{ result: Result; bytes: number }> {
  const routes = hosts.map((n) => [FIRST_PORT + n, lab.address(n)]);
  const proxy = lab.run(
    process.execPath,
    ['--import=tsx', 'slow-link-proxy.ts', JSON.stringify({ ...options, routes })],
    {
      cwd: import.meta.dirname,
      env: { NODE_OPTIONS: '' },
    },
  );
  const countBytes = async () => {
    proxy.stdin.write('\n');
    return Number(await Promise.race([once(proxy.stdout, 'data'), proxy]));
  };
  const config = join(folder, '.ssh/config');
  mkdirSync(join(folder, '.ssh'), { recursive: true });
  writeFileSync(config, routes.map(([port, host]) => `Host ${host}\n  HostName 127.0.0.1\n  Port ${port}\n`).join(''));
  try {
    await countBytes();
    return { result: await work(), bytes: await countBytes() };
  } finally {
    rmSync(config);
    proxy.stdin.end();
    await proxy;
  }
}
