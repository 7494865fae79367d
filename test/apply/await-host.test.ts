import { expect, it } from 'vitest';
import { StepContext } from '../../src/apply/step-context.js';
import { awaitHost } from '../../src/apply/steps/upkeep/await-host.js';
import { desiredCluster } from '../plan/desired.js';

const STEP = { id: 1, kind: 'await-host', host: '192.0.2.21', name: 'w1', timeoutMs: 60_000 } as never;
const daemon = (name: string, ready: boolean) => ({
  ...{ namespace: 'kube-system', name: `${name}-x`, ready, waiting: 'CrashLoopBackOff' },
  owner: { kind: 'DaemonSet', namespace: 'kube-system', name },
});

/** A worker that was told to end the boot `old`, and whose Node is Ready. */
function awaiting({ boot = 'new', reportedBoot = boot, pods = [] }) {
  let now = 0;
  const clock = { now: () => now, sleep: async (ms) => void (now += ms) };
  const reboot = { begun: { bootId: 'old', daemonSets: ['kube-system/network'] } };
  const hosts = new Map([['192.0.2.21', { address: '192.0.2.21', name: 'w1', role: 'node', reboot }]]);
  const machine = {
    power: { inspectBoot: async () => ({ id: boot, isEnding: false }) },
    upgrader: { inspectParts: async () => [{ part: 'kubelet', serving: true, process: '1', restarts: 0 }] },
  };
  const clients = { clock, connect: async () => machine, kube: { pods: { list: async () => pods } } };
  const session = { clients, desired: desiredCluster([]), store: { record: { hosts } }, targets: { of: () => ({}) } };
  const context = new StepContext({ session, report: () => {} } as never, STEP);
  context.connect = async () => machine as never;
  context.node = async () => ({ ready: true, lease: { ageMs: 0 }, bootId: reportedBoot }) as never;
  return awaitHost(STEP, context);
}

it('does not wait for a DaemonSet that was not ready before the reboot either', async () => {
  await expect(awaiting({ pods: [daemon('network', true), daemon('broken', false)] })).resolves.toBeUndefined();
});

it.each([
  ['has not rebooted', { boot: 'old' }],
  ['its kubelet has not reported yet', { reportedBoot: 'old' }],
  ['kube-system/network-x is not ready (CrashLoopBackOff)', { pods: [daemon('network', false)] }],
])('fails with "%s"', async (words, situation) => {
  await expect(awaiting(situation)).rejects.toThrow(words);
});
