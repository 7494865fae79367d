import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { executeSteps } from '../../src/apply/executor.js';
import { ClusterCopy } from '../../src/session/coordination/cluster-copy.js';
import { SessionRecordStore } from '../../src/session/record-store.js';
import { ClusterFolder } from '../../src/state/folder.js';
import { emptyRecord } from '../../src/state/store.js';
import { inTurn, LINEAR, range, type Suite } from './measure.js';

/**
 * The real executor, store, journal and mirror. A join is a pause between the two changes that it records, and the
 * cluster is a counter of the bytes that the mirror sends it.
 */
export const record: Suite = {
  rounds: 3,
  needsLab: false,
  async run(board, rounds) {
    await apply(100);
    for (let round = 0; round < rounds; round++) {
      const [large, small] = await inTurn(
        round,
        () => apply(1000),
        () => apply(100),
      );
      const work = 'Record 1,000 joins against 100';
      board.add({ work: `${work}: CPU`, goal: LINEAR, unit: 's' }, large.cpu, small.cpu);
      board.add({ work: `${work}: to disk`, goal: LINEAR, unit: 'MB' }, large.disk, small.disk);
      board.add({ work: `${work}: to the cluster`, goal: LINEAR, unit: 'MB' }, large.mirrored, small.mirrored);
    }
  },
};

async function apply(size: number) {
  const home = mkdtempSync(join(tmpdir(), 'muster-bench-'));
  const folder = new ClusterFolder({ path: home }, 'big');
  const [cpuBefore, diskBefore] = [process.cpuUsage(), bytesWritten()];

  const first = emptyRecord('big');
  const ledger = new SessionRecordStore(
    first,
    await folder.openStore(first, { who: 'bench', folder: 'here', at: '', run: '1' }),
  );
  const journal = await folder.beginJournal({ who: 'bench', command: 'apply' });
  let mirrored = 0;
  const cluster = { writeState: async (data) => String((mirrored += JSON.stringify(data).length)) };
  const ended = new AbortController();
  const clock = { now: Date.now, sleep: (ms) => sleep(ms, undefined, { signal: ended.signal }) };
  const mirror = new ClusterCopy(cluster, clock, await folder.findCipher(), () => ledger.record);
  ledger.onChange = () => mirror.push();
  await ledger.change({ fields: { identity: { ca: 'ca', version: 'v1.34.3', apiPort: 6443, externalEtcd: false } } });

  const steps = range(1, size).map((id) => ({ id, kind: 'join', host: `h${id}.test`, name: `h${id}`, after: [] }));
  const run = async ({ id, host: address, name }) => {
    const random = (bytes: number) => randomBytes(bytes).toString('base64');
    const identity = { hostKey: `ssh-ed25519 ${random(51)}`, machineId: random(24), logins: [{ password: random(9) }] };
    const host = { address, name, nodeAddress: address, role: 'node', ...identity };
    await ledger.change({ put: [{ ...host, phase: 'joining' }] });
    await sleep(200 + ((id * 37) % 200));
    await ledger.change({ put: [{ ...host, phase: 'joined' }] });
  };
  const emit = (event) => journal.write(event);
  await executeSteps(steps, { clock, parallel: 10, stopping: ended.signal, emit, run });
  await Promise.all([journal.end('done'), ledger.close(), mirror.flush()]);
  ended.abort();

  const { user, system } = process.cpuUsage(cpuBefore);
  const disk = (bytesWritten() - diskBefore) / 1e6;
  if ((await folder.readRecord()).hosts.size !== size) throw new Error('The record lacks some hosts.');
  rmSync(home, { recursive: true });
  return { cpu: (user + system) / 1e6, disk, mirrored: mirrored / 1e6 };
}

function bytesWritten(): number {
  return Number(/^wchar: (\d+)/m.exec(readFileSync('/proc/self/io', 'utf8'))[1]);
}
