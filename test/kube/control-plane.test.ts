import { expect, it } from 'vitest';
import { ControlPlane } from '../../src/kube/control-plane.js';

const NOW = Date.UTC(2030, 0);
const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();
const part = (nodeName: string, { ready = true, age = 600 } = {}) => ({
  spec: { nodeName },
  status: { containerStatuses: [{ ready, state: { running: { startedAt: ago(age) } } }] },
});
const lease = (name: string, age: number) => ({ metadata: { name }, spec: { renewTime: ago(age) } });
const steady = (node: string) => [part(node), part(node), part(node)];

it.each([
  ['all is well', steady('m2'), [lease('kube-scheduler', 2), lease('muster', 900)], ['m1', 'm2']],
  ['a part is not ready', [...steady('m2'), part('m2', { ready: false })], [], ['m1']],
  ['a part has just started', [...steady('m2'), part('m2', { age: 3 })], [], ['m1']],
  ['a part has no container', [...steady('m2'), { spec: { nodeName: 'm2' }, status: {} }], [], ['m1']],
  ['a part is missing', steady('m2').slice(1), [], ['m1']],
  ['a leader is silent', steady('m2'), [lease('kube-controller-manager', 9)], []],
])('names the steady masters when %s', async (_, pods, leases, expected) => {
  const list = async (path: string, convert) =>
    (path.endsWith('pods') ? [...steady('m1'), ...pods] : leases).map((item) => convert(item, NOW));
  expect(await new ControlPlane({ list } as never).listSteadyMasters()).toEqual(expected);
});
