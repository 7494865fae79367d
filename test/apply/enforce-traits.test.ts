import { describe, expect, it } from 'vitest';
import { enforceTraits } from '../../src/apply/enforce-traits.js';
import { StepContext } from '../../src/apply/step-context.js';
import { runStep } from '../../src/apply/steps/index.js';
import { CONTROL_PLANE_PARTS } from '../../src/model/rollout.js';
import { addressOf, words } from '../plan/scenario-hosts.js';
import { scenarioOf } from '../plan/scenario.js';

/** The context of one step on m1, in a cluster where these API servers are ready and this machine is at its address. */
function contextOf(action, options = {}) {
  const { machineId = 'id of m1', nodes, statesOutage, readyAfterJob } = options;
  let { ready = 'm1 m2' } = options;
  const { record, observed, desired } = scenarioOf({ cluster: 'm1 m2' }).input;
  const seen = observed.hosts.get(addressOf('m1')) as never as { facts: object; hostKey: string };
  const parts = ['kubelet', ...CONTROL_PLANE_PARTS];
  let now = 0;
  const clients = {
    clock: { now: () => now, sleep: async (ms) => void (now += ms) },
    isApiReady: async (address) => words(ready).map(addressOf).includes(address),
    kube: { nodes: { list: async () => nodes ?? [] } },
    etcd: {
      observe: async () => ({ members: [...observed.etcd.members, { id: 'third', healthy: true, answers: true }] }),
    },
    connect: async (address) => ({
      hostKey: seen.hostKey,
      inspect: async () => ({ ...seen.facts, machineId }),
      awaitJob: async () => void (address === addressOf('m1') && (ready = readyAfterJob ?? ready)),
      upgrader: { inspectParts: async () => parts.map((part) => ({ part, serving: true, process: '1', restarts: 0 })) },
    }),
  };
  const session = { clients, desired, store: { record }, targets: { of: (address) => address } };
  const step = { id: 1, host: addressOf('m1'), name: 'm1', ...action };
  const context = new StepContext({ session, observed: observed.hosts, statesOutage, report() {} } as never, step);
  return { context, step, enforce: (consents = []) => enforceTraits(step, consents, context) };
}

describe('the executor', () => {
  it('runs no step whose consent was not given', async () => {
    const { enforce } = contextOf({ kind: 'dissolve' }, { statesOutage: true });
    await expect(enforce(['machine-off'])).rejects.toThrow('needs a confirmation');
    await expect(enforce(['cluster-name'])).resolves.toBeUndefined();
  });

  it('stops the API only in a plan that says so', async () => {
    await expect(contextOf({ kind: 'etcd-restore' }).enforce(['cluster-name'])).rejects.toThrow('does not say');
  });

  it('keeps a master that has become the last one to serve since the plan was made', async () => {
    const removal = { kind: 'etcd-member-remove' };
    await expect(contextOf(removal, { ready: 'm1' }).enforce()).rejects.toThrow('m1 is the last working master');
    await expect(contextOf(removal, { ready: 'm2' }).enforce()).resolves.toBeUndefined();
  });

  it.each([
    { kind: 'reconfigure', components: ['control-plane'] },
    { kind: 'upgrade-control-plane' },
    { kind: 'upgrade-kubelet' },
    { kind: 'renew-certificates' },
    { kind: 'move-host' },
  ])('refuses $kind if the other master went down while the step waited for a job', async (action) => {
    const { context, step, enforce } = contextOf(action, { readyAfterJob: 'm1' });
    await enforce();
    await expect(runStep(step, context)).rejects.toThrow('m1 was not restarted, because that would now stop the API');
  });

  it.each(['point-endpoint', 'etcd-restore', 'upload'])('lets %s reach no other machine', async (kind) => {
    await expect(contextOf({ kind }, { machineId: 'another' }).context.connect()).rejects.toThrow('was not touched');
    await expect(contextOf({ kind }).context.connect()).resolves.toBeDefined();
  });

  it('does not take a Node that it cannot match for one that is gone', async () => {
    const nodes = [{ name: 'm1', machineId: 'another', addresses: ['192.0.2.99'] }];
    await expect(contextOf({ kind: 'delete-node' }, { nodes }).context.node()).rejects.toThrow('another machine');
    await expect(contextOf({ kind: 'delete-node' }).context.node()).resolves.toBeUndefined();
  });
});
