import { randomBytes } from 'node:crypto';
import { cpSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Cipher } from '../../src/state/cipher.js';
import { decodeClusterCopy, encodeClusterCopy } from '../../src/state/cluster-copy-format.js';
import { compareCopies } from '../../src/state/lineage.js';
import { emptyRecord } from '../../src/state/store.js';
import { host, openStore, readRecord, scratch } from './fixtures.js';

const [ours, theirs] = [new Cipher(randomBytes(32)), new Cipher(randomBytes(32))];
const recordOf = (hosts, more = {}) => ({
  ...emptyRecord('prod'),
  serial: 1,
  hosts: new Map(hosts.map((each) => [each.address, each])),
  ...more,
});

describe("the cluster's copy of the record", () => {
  it('fits 5,000 hosts, each with a password of its own, in a Secret', () => {
    const hosts = Array.from({ length: 5000 }, (_, n) =>
      host(n, {
        hostKey: `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${randomBytes(32).toString('base64')}`,
        machineId: randomBytes(16).toString('hex'),
        logins: [{ password: randomBytes(18).toString('base64') }],
        addedBy: { who: 'ann@laptop', folder: 'here', at: new Date(n * 1e7).toISOString() },
      }),
    );
    const data = encodeClusterCopy(recordOf(hosts), ours);
    expect(Object.values(data).reduce((sum, value) => sum + Buffer.from(value, 'base64').length, 0)).toBeLessThan(
      2 ** 20,
    );
    expect(decodeClusterCopy(data, ours, emptyRecord('prod')).hosts.get('192.0.2.4999')).toMatchObject(hosts[4999]);
  });

  it("opens without the key, less the logins, and carries another key's logins along", () => {
    const first = encodeClusterCopy(recordOf([host(1)]), ours);
    const keyless = decodeClusterCopy(first, theirs, emptyRecord('prod'));
    expect(keyless.hosts.get('192.0.2.1')).toMatchObject({ name: 'w1', logins: [] });
    const second = encodeClusterCopy(keyless, theirs, first);
    expect(decodeClusterCopy(second, ours, emptyRecord('prod')).hosts.get('192.0.2.1').logins).toEqual(host(1).logins);
  });

  it('carries no command', () => {
    const logins = [{ password: 'last value', references: { password: { from: 'command', source: 'evil' } } }];
    const applied = { settings: { failover: { powerOffCommand: 'evil' } } };
    const shared = decodeClusterCopy(
      encodeClusterCopy(recordOf([host(1, { logins })], { applied }), ours),
      ours,
      emptyRecord('prod'),
    );
    expect(shared.applied).toBeUndefined();
    expect(shared.hosts.get('192.0.2.1').logins).toEqual([{ password: 'last value' }]);
  });

  it('is an error, and no empty cluster, when it is damaged', () => {
    expect(() => decodeClusterCopy({ record: 'AAAA' }, ours, emptyRecord('prod'))).toThrow('corrupt');
  });

  it('is newer only if it descends from the other copy, however high its serial', async () => {
    const [here, there] = [scratch(), scratch()];
    const grow = async (home: string, ...numbers: number[]) => {
      const store = await openStore(home);
      for (const n of numbers) await store.change({ put: [host(n)] });
      await store.close();
      return readRecord(home);
    };
    const past = await grow(here, 1);
    cpSync(here, there, { recursive: true });
    const [short, long] = [await grow(here, 2), await grow(there, 3, 4, 5)];

    expect([past, short, long].map((copy) => compareCopies(short, copy))).toEqual(['newer', 'same', 'diverged']);
    expect(compareCopies(past, long)).toBe('older');
    expect(compareCopies({ ...past, lineage: 'another' }, long)).toBe('diverged');
  });
});
