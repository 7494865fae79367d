import { describe, expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/model/settings.js';
import { planPodRelease } from '../../../src/plan/failover/pod-release.js';
import { node, ownedBy, pod, volume, workloads } from '../workloads/samples.js';

const NOW = 1000;
const BOTH = 'delete-both-statefulset-and-deployment-pod';
const volumes = [volume('disk', { driver: 'disks' }), volume('share', { driver: 'shares' }), volume('nfs')];
const stranded = (name: string, fields = {}) => pod(name, { deletionAt: NOW, claims: ['disk'], ...fields });

function steps(pods: object[], nodeDownPodDeletionPolicy = BOTH, nodeDownVolumeDrivers: string[] = [], hosts = []) {
  const nodes = [node('w1', { ready: false, machineId: '' }), node('w2')];
  return planPodRelease({
    desired: { hosts: [], settings: { ...DEFAULT_SETTINGS, nodeDownPodDeletionPolicy, nodeDownVolumeDrivers } },
    record: { name: 'test', hosts: new Map(hosts.map((host) => [host.address, host])) },
    observed: { at: NOW, hosts: new Map(), api: { nodes, fences: [], workloads: workloads({ pods, volumes }) } },
    request: { kind: 'observe' },
  }).steps;
}

describe('the pod deletion policy', () => {
  it.each([
    ['do-nothing', []],
    ['delete-statefulset-pod', ['StatefulSet']],
    ['delete-deployment-pod', ['ReplicaSet']],
    [BOTH, ['StatefulSet', 'ReplicaSet']],
  ])('%s releases %j', (policy, kinds) => {
    const pods = ['StatefulSet', 'ReplicaSet', 'DaemonSet', 'Job'].map((kind) => stranded(kind, ownedBy(kind)));
    expect(steps(pods, policy).map((step) => step.pod.name)).toEqual(kinds);
  });

  it.each([
    ['is not terminating', { deletionAt: undefined }],
    ['is within its grace period', { deletionAt: NOW + 1 }],
    ['is on a ready node', { node: 'w2' }],
    ['is on no node', { node: undefined }],
    ['has no controller', { owner: undefined }],
    ['has no volume', { claims: [] }],
    ['has no CSI volume', { claims: ['nfs'] }],
    ['names a claim of another namespace', { namespace: 'other' }],
  ])('leaves a pod that %s', (_, fields) => {
    expect(steps([stranded('a', fields)])).toEqual([]);
  });

  it('leaves the pods of a host in maintenance', () => {
    const host = { address: '192.0.2.21', name: 'w1', role: 'node', phase: 'joined', machineId: '', maintenance: {} };
    expect(steps([stranded('a')], BOTH, [], [host])).toEqual([]);
  });

  it('counts a Node that has gone as down', () => {
    expect(steps([stranded('a', { node: 'w3' })])).toMatchObject([{ kind: 'release-pod', name: 'w3' }]);
  });

  it('detaches only the volumes of the named drivers', () => {
    const pods = [stranded('a', { claims: ['disk', 'share'] }), stranded('b')];
    expect(steps(pods, BOTH, ['shares'])).toMatchObject([{ pod: { name: 'a' }, volumes: ['share'] }]);
  });
});
