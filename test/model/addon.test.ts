import { expect, it } from 'vitest';
import { configuresNetwork } from '../../src/model/addon.js';

it.each([
  [[{ hostPath: { path: '/etc/cni/net.d' } }], true],
  [[null, { hostPath: { path: '/etc/cni' } }], true],
  [[{ nfs: { path: '/etc/cni/net.d' } }], false],
  [[{ hostPath: { path: '/var/log' } }], false],
  ['/etc/cni', false],
  [undefined, false],
])('a DaemonSet with the volumes %j configures the pod network: %s', (volumes, expected) => {
  expect(configuresNetwork({ kind: 'DaemonSet', spec: { template: { spec: { volumes } } } })).toBe(expected);
});
