import { describe, expect, it } from 'vitest';
import { enforceTraits } from '../../src/apply/enforce-traits.js';
import { StepContext } from '../../src/apply/step-context.js';
import { addressOf, words } from '../plan/scenario-hosts.js';
import { scenarioOf } from '../plan/scenario.js';

/** The context of one step on m1, in a cluster where these API servers are ready and this machine is at its address. */
function contextOf(action, { ready = 'm1 m2', machineId = 'id of m1', nodes = undefined, statesOutage = false } = {}) {
  const { record, observed, desired } = scenarioOf({ cluster: 'm1 m2' }).input;
  const seen = observed.hosts.get(addressOf('m1')) as never as { facts: object; hostKey: string };
  let now = 0;
  const clients = {
    clock: { now: () => now, sleep: async (ms) => void (now += ms) },
    isApiReady: async (address) => words(ready).map(addressOf).includes(address),
    kube: { nodes: { list: async () => nodes ?? [] } },
    connect: async () => ({ hostKey: seen.hostKey, inspect: async () => ({ ...seen.facts, machineId }) }),
  };
  const session = { clients, desired, store: { record }, targets: { of: () => ({}) } };
  const step = { id: 1, host: addressOf('m1'), name: 'm1', ...action };
  const context = new StepContext({ session, observed: observed.hosts, statesOutage, report() {} } as never, step);
  return { context, enforce: (consents = []) => enforceTraits(step, consents, context) };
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
