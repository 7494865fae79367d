import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { matchNode } from '../../../src/import/match-node.js';
import type { HostFacts } from '../../../src/model/host-facts.js';
import type { ClusterRecord } from '../../../src/model/record.js';
import type { UsedFolder } from '../../../src/model/wipe.js';
import {
  checkWipeScope,
  chooseWipeScope,
  learnFolders,
  summarisePreexisting,
} from '../../../src/plan/safety/wipe-scope.js';
import { Cipher } from '../../../src/state/cipher.js';
import { encodeClusterCopy } from '../../../src/state/cluster-copy-format.js';
import { addressOf, recordOf } from '../scenario-hosts.js';
import { readScenario } from '../scenario.js';

const kubelet = (path: string): UsedFolder => ({ kind: 'kubelet', path });
const member = (...folders: UsedFolder[]) => ({ kubernetesFiles: ['kubelet.conf'], folders }) as unknown as HostFacts;

describe('the folders on record', () => {
  it('stay as they are for a host that uses the standard ones', () => {
    const seen: UsedFolder[] = [kubelet('/var/lib/kubelet'), { kind: 'etcd', path: '/var/lib/etcd' }];
    expect(learnFolders({ etcdDataDir: '/var/lib/etcd' }, seen)).toEqual({ etcdDataDir: '/var/lib/etcd' });
  });

  it("do not take up a worker's etcd, which is somebody else's", () => {
    const seen: UsedFolder[] = [
      { kind: 'etcd', path: '/mnt/etcd' },
      { kind: 'etcd-wal', path: '/mnt/wal' },
    ];
    expect(learnFolders({}, seen)).toEqual({});
  });

  it('come from the host at an import, and not from kubeadm-config', () => {
    const node = { name: 'm1', machineId: 'id', addresses: ['192.0.2.11'], master: true };
    const folders = [kubelet('/mnt/data'), { kind: 'etcd', path: '/mnt/etcd' }];
    const visit = { address: '192.0.2.11', seen: { facts: { ...node, ca: 'ca', folders } } };
    const configuration = { identity: { ca: 'ca' }, etcdDataDir: '/var/lib/etcd' };
    const { record } = matchNode(node, visit, [{ name: 'm1' }], configuration);
    expect(record).toMatchObject({ etcdDataDir: '/mnt/etcd', usedFolders: [kubelet('/mnt/data')] });
    expect(record.preexisting).toBeUndefined();
  });

  it('are brought up to date by a later look', () => {
    const { record } = readScenario(join(import.meta.dirname, '../scenarios/wipe-scope.yaml')).input;
    expect(record.hosts.get(addressOf('m3')).etcdDataDir).toBe('/mnt/etcd');
    expect(record.hosts.get(addressOf('w1')).usedFolders).toEqual([kubelet('/mnt/old'), kubelet('/mnt/new')]);
  });

  it('keep the latest few, each once', () => {
    const seen = [1, 2, 3, 4, 5, 6, 7, 2].map((n) => kubelet(`/mnt/${n}`));
    const { usedFolders } = seen.reduce((host, folder) => learnFolders(host, [folder]), learnFolders({}));
    expect(usedFolders).toEqual([3, 4, 5, 6, 7, 2].map((n) => kubelet(`/mnt/${n}`)));
  });
});

describe('the scope of a wipe', () => {
  it('empties no folder of configuration on a host that has no trace of a cluster', () => {
    const host = { preexisting: [] };
    expect(chooseWipeScope(host, member()).folders).toContain('/etc/kubernetes');
    expect(chooseWipeScope(host, { ...member(), kubernetesFiles: [] }).folders).not.toContain('/etc/kubernetes');
  });

  it('is refused if the host has taken up a folder since the plan', () => {
    const planned = chooseWipeScope({}, member(kubelet('/mnt/old')));
    expect(checkWipeScope('w1', planned, chooseWipeScope({}, member()))).toBeUndefined();
    expect(checkWipeScope('w1', planned, chooseWipeScope({}, member(kubelet('/mnt/new'))))).toMatchObject({
      code: 'folders-changed',
      message: expect.stringContaining('/mnt/new'),
    });
  });
});

it('fits 5,000 hosts in a Secret, though each had a hundred files with names of its own', () => {
  const noise = (seed: string) => createHash('sha256').update(seed).digest();
  const hosts = Array.from({ length: 5000 }, (_, n) => {
    const [address, id] = [`10.0.${n >> 8}.${n & 255}`, noise(`id ${n}`).toString('hex').slice(0, 32)];
    const paths = Array.from({ length: 100 }, (_, k) =>
      k < 10 ? `/var/lib/kubelet/pods/${noise(`${n} ${k}`).toString('hex').slice(0, 32)}` : `/var/log/pods/${k}`,
    );
    return {
      ...recordOf({ name: `w${n}`, isMember: true, is: [] }, []),
      ...{
        address,
        nodeAddress: address,
        machineId: id,
        hostKey: `ssh-ed25519 ${noise(`key ${n}`).toString('base64')}`,
      },
      ...learnFolders({}, [kubelet('/mnt/data')]),
      ...summarisePreexisting(paths),
    };
  });
  expect(hosts[0].preexisting.length + hosts[0].morePreexisting).toBe(100);

  const record = {
    name: 'prod',
    lineage: 'ours',
    serial: 1,
    hosts: new Map(hosts.map((host) => [host.address, host])),
  };
  const data = encodeClusterCopy(record as ClusterRecord, { id: 'key', encryptBytes: (bytes) => bytes } as Cipher);
  expect(Buffer.byteLength(Object.values(data).join(''), 'base64')).toBeLessThan(2 ** 20);
});
