import { expect, it } from 'vitest';
import { withoutDefaults } from '../../src/import/default-values.js';

it.each([
  ['KubeletConfiguration', { maxPods: 110, syncFrequency: '0s', logging: { flushFrequency: 0 } }, undefined],
  [
    'KubeletConfiguration',
    { maxPods: 50, port: 10250, cgroupDriver: 'cgroupfs' },
    { maxPods: 50, cgroupDriver: 'cgroupfs' },
  ],
  [
    'KubeletConfiguration',
    { evictionHard: {}, memorySwap: {}, enforceNodeAllocatable: ['pods'] },
    { evictionHard: {} },
  ],
  [
    'KubeProxyConfiguration',
    { conntrack: { maxPerCore: 0, min: null, tcpEstablishedTimeout: '0s', udpTimeout: '0s' }, mode: '' },
    { conntrack: { maxPerCore: 0, tcpEstablishedTimeout: '0s' } },
  ],
  [
    'ClusterConfiguration',
    { featureGates: { EtcdLearnerMode: true }, networking: { podSubnet: '10.244.0.0/16', dnsDomain: 'cluster.local' } },
    { networking: { podSubnet: '10.244.0.0/16' } },
  ],
])('leaves of the %s %j only %j', (kind, fields, left) => {
  const header = { apiVersion: 'v1', kind };
  expect(withoutDefaults({ ...header, ...fields })).toEqual(left && { ...header, ...left });
});
