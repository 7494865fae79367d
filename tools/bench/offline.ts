import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { MUSTER } from '../lab/operator.js';
import { gaugeIn, inTurn, MEMORY_LIMIT_MB, range, seconds, type Suite } from './measure.js';

export const startup: Suite = {
  rounds: 21,
  needsLab: false,
  async run(board, rounds) {
    const node = (...args: string[]) => seconds(() => execa(process.execPath, args));
    for (const flag of ['--help', '--version']) {
      for (let round = 0; round < rounds; round++) {
        const pair = await inTurn(
          round,
          () => node(MUSTER, flag),
          () => node('-e', '0'),
        );
        board.add({ work: `\`${flag}\``, goal: 2.5, unit: 's' }, ...pair);
      }
    }
  },
};

export const offline: Suite = {
  rounds: 5,
  needsLab: false,
  async run(board, rounds) {
    const folder = mkdtempSync(join(tmpdir(), 'muster-bench-'));
    const gauge = gaugeIn(folder);
    const plan = async (size: number) => {
      const file = join(folder, 'Clusterfile');
      writeFileSync(
        file,
        loopbackClusterfile(size, (n) => ({ passwd: `password-${n}` })),
      );
      const env = { ...gauge.env, MUSTER_HOME: folder };
      const taken = await seconds(() => execa(process.execPath, [MUSTER, 'plan', '--offline', '-f', file], { env }));
      return { taken, ...gauge.read() };
    };
    try {
      for (let round = 0; round < rounds; round++) {
        const [large, small] = await inTurn(
          round,
          () => plan(5000),
          () => plan(500),
        );
        const work = '`plan --offline`, 5,000 hosts';
        board.add({ work: `${work} against 500`, goal: 10, unit: 's' }, large.taken, small.taken);
        board.add({ work: `${work}: memory`, goal: 1, unit: 'MB' }, large.megabytes, MEMORY_LIMIT_MB);
      }
    } finally {
      rmSync(folder, { recursive: true });
    }
  },
};

/** Three masters and the rest workers. Each host is a group with its own login, which is the most to read. */
export function loopbackClusterfile(size: number, loginOf: (n: number) => object): string {
  const hosts = range(0, size).map((n) => ({
    ips: [`127.1.${Math.floor(n / 250)}.${(n % 250) + 1}`],
    roles: [n < 3 ? 'master' : 'node'],
    ssh: loginOf(n),
  }));
  return stringify({
    apiVersion: 'apps.sealos.io/v1beta1',
    kind: 'Cluster',
    metadata: { name: 'big' },
    spec: { hosts },
  });
}
