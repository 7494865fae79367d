import { rmSync, writeFileSync } from 'node:fs';
import { execa } from 'execa';
import { makeBareScript } from '../lab/images/build.js';
import { inNamespace } from '../lab/network.js';
import { MUSTER } from '../lab/operator.js';
import { Site } from '../lab/site.js';
import { onLab } from './ground.js';
import { gaugeIn, inTurn, LINEAR, range, seconds, type Suite } from './measure.js';
import { loopbackClusterfile } from './offline.js';

/** What most systems allow a process. */
const OPEN_FILES = 1024;
/** sshd queues 128 connections at each port, and loses those that come beyond. */
const PORTS = range(2200, 16);

/** One lab host's OpenSSH answers at every loopback address, and muster runs in that host's network namespace. */
export const observing: Suite = {
  rounds: 3,
  needsLab: true,
  run: (board, rounds) =>
    onLab([11], async (lab, operator) => {
      await lab.sh(11, makeBareScript);
      const input = ['AddressFamily inet', 'MaxStartups 2000', ...PORTS.map((port) => `Port ${port}`)].join('\n');
      await lab.sh(11, 'cat > /etc/ssh/sshd_config.d/bench.conf && systemctl restart ssh', { input });
      const gauge = gaugeIn(operator.folder);
      const confined = [...inNamespace(new Site(lab.name).host(11)), 'prlimit', `--nofile=${OPEN_FILES}`];

      const plan = async (size: number) => {
        rmSync(operator.home, { recursive: true, force: true });
        writeFileSync(
          operator.file,
          loopbackClusterfile(size, (n) => ({ pk: lab.keyPath, port: PORTS[n % PORTS.length] })),
        );
        const options = { cwd: operator.folder, env: { ...operator.env, ...gauge.env } };
        const running = execa(options)`${confined} ${process.execPath} ${MUSTER} plan --json`;
        const taken = await seconds(() => running);
        // Only a host that was logged in to and inspected can be found to be bare.
        const { blocked } = JSON.parse((await running).stdout);
        const seen = new Set(blocked.filter(({ code }) => code === 'not-prepared').map(({ host }) => host)).size;
        if (seen !== size) throw new Error(`${seen} of ${size} hosts were inspected: ${JSON.stringify(blocked[0])}`);
        return { taken, ...gauge.read() };
      };

      for (let round = 0; round < rounds; round++) {
        const [large, small] = await inTurn(
          round,
          () => plan(1000),
          () => plan(100),
        );
        const work = 'Observe 1,000 hosts';
        board.add({ work: `${work} against 100`, goal: LINEAR, unit: 's' }, large.taken, small.taken);
        board.add(
          { work: `${work} against 100: own CPU`, goal: LINEAR, unit: 's' },
          large.cpuSeconds,
          small.cpuSeconds,
        );
        board.add({ work: `${work} against 100: memory`, goal: LINEAR, unit: 'MB' }, large.megabytes, small.megabytes);
        board.add({ work: `${work}: open files`, goal: 1, unit: 'files' }, large.openFiles, OPEN_FILES);
      }
    }),
};
