import { randomBytes } from 'node:crypto';
import { setImmediate as idle } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { ClusterCopy } from '../../src/session/coordination/cluster-copy.js';
import { Cipher } from '../../src/state/cipher.js';
import { decodeClusterCopy } from '../../src/state/cluster-copy-format.js';
import { emptyRecord } from '../../src/state/store.js';
import { host } from '../state/fixtures.js';

it('gathers the changes of a pause into one write, and does not pause at the end of a run', async () => {
  const cipher = new Cipher(randomBytes(32));
  const hosts = new Map(Array.from({ length: 200 }, (_, n) => [host(n).address, host(n)]));
  const record = {
    ...emptyRecord('prod'),
    identity: { ca: 'ca', version: 'v1.34.3', apiPort: 6443, externalEtcd: false },
    hosts,
  };
  const written = [];
  const pauses = [];
  const cluster = { writeState: async (data) => String(written.push(decodeClusterCopy(data, cipher, record).serial)) };
  const clock = { sleep: (ms) => new Promise((end) => pauses.push({ ms, end })) };
  const clusterCopy = new ClusterCopy(cluster, clock, cipher, () => record);
  const change = async () => {
    record.serial++;
    clusterCopy.push();
    await idle();
  };

  for (let times = 0; times < 4; times++) await change();
  pauses[0].end();
  await idle();
  await change();
  await clusterCopy.flush();
  expect(written).toEqual([1, 4, 5]);
  expect(pauses.map(({ ms }) => ms)).toEqual([1000, 1000]);
});
