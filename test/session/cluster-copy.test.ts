import { randomBytes } from 'node:crypto';
import { setImmediate as idle } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Mirror } from '../../src/session/coordination/cluster-copy.js';
import { Seal } from '../../src/state/cipher.js';
import { fromMirror } from '../../src/state/cluster-copy-format.js';
import { emptyRecord } from '../../src/state/store.js';
import { host } from '../state/fixtures.js';

it('gathers the changes of a pause into one write, and does not pause at the end of a run', async () => {
  const seal = new Seal(randomBytes(32));
  const hosts = new Map(Array.from({ length: 200 }, (_, n) => [host(n).address, host(n)]));
  const record = {
    ...emptyRecord('prod'),
    identity: { ca: 'ca', version: 'v1.34.3', apiPort: 6443, externalEtcd: false },
    hosts,
  };
  const written = [];
  const pauses = [];
  const cluster = { writeState: async (data) => String(written.push(fromMirror(data, seal, record).serial)) };
  const clock = { sleep: (ms) => new Promise((end) => pauses.push({ ms, end })) };
  const mirror = new Mirror(cluster, clock, seal, () => record);
  const change = async () => {
    record.serial++;
    mirror.push();
    await idle();
  };

  for (let times = 0; times < 4; times++) await change();
  pauses[0].end();
  await idle();
  await change();
  await mirror.flush();
  expect(written).toEqual([1, 4, 5]);
  expect(pauses.map(({ ms }) => ms)).toEqual([1000, 1000]);
});
