import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { adviceAsString, formatText } from '../../src/model/advice.js';
import { NoRoute } from '../../src/model/no-route.js';
import { observe } from '../../src/observe/observe.js';
import { planRecovery } from '../../src/plan/etcd/recover.js';
import { planMembership } from '../../src/plan/membership/plan.js';
import { statusOf } from '../../src/plan/status/status.js';
import { sshError } from '../../src/ssh/failures.js';
import { addressOf } from '../plan/scenario-hosts.js';
import { readScenario } from '../plan/scenario.js';

// Three masters and a worker, all well.
const { input: well } = readScenario(join(import.meta.dirname, 'three-masters.yaml'));
const [M1, M2, M3, W1] = ['m1', 'm2', 'm3', 'w1'].map(addressOf);
const DRASTIC = /restore|reset|recover|--force/;

const failing = (error: Error) => () => Promise.reject(error);
const lost = failing(sshError('disconnected', 'Lost the connection'));
const silent = failing(new NoRoute('etcd', [new Error('127.0.0.1:2379 did not answer in time')]));
const unreachable = failing(sshError('unreachable', 'No answer'));

/** `machines` says how some hosts differ from ones that answer. A function in a host's place fails its login. */
async function look({ view, probe = async () => [], machines = {}, access = silent as () => Promise<object> }) {
  const connect = async (address: string) => {
    if (typeof machines[address] === 'function') return machines[address]();
    const { facts, ...login } = well.observed.hosts.get(address) as never as { facts };
    return { ...login, inspect: async () => facts, probe, ...machines[address] };
  };
  const kube = { access, version: silent, nodes: { list: silent }, fences: { list: silent } };
  const clients = { clock: { now: () => well.observed.at }, etcd: { observe: view }, kube, connect };
  const scope = { addresses: [M1, M2, M3, W1], joining: new Set<string>(), workloads: false };
  const observed = await observe(clients as never, well.record, { of: (address) => address } as never, scope);
  const input = { ...well, observed };
  return { input, status: statusOf(input), plan: planMembership(input) };
}

const membersAre = (fields: object) => well.observed.etcd.members.map((member) => ({ ...member, ...fields }));

describe('a look', () => {
  it.each([
    ['after every host was inspected', { view: silent, probe: lost }],
    ['for a moment', { view: failing(new NoRoute('etcd', [sshError('disconnected', 'Lost the connection')])) }],
    [
      'after one master was inspected',
      { view: silent, probe: lost, machines: { [M2]: unreachable, [M3]: unreachable } },
    ],
    ['during every inspection', { view: lost, machines: { [M1]: lost, [M2]: lost, [M3]: lost, [W1]: lost } }],
    [
      'while the members were asked',
      { view: async () => ({ quorum: false, members: membersAre({ answers: false, healthy: false }) }), probe: lost },
    ],
  ])('that loses its connection %s blames that, and no member', async (_, given) => {
    const { input, status, plan } = await look(given);
    expect(formatText(status.problems[0].next)).toMatch(/^Check this machine's connection/);
    expect(status.etcd.members).toEqual([]);
    expect(plan).toMatchObject({ steps: [], summary: expect.stringContaining('etcd unknown') });
    expect(JSON.stringify([status, plan], adviceAsString)).not.toMatch(DRASTIC);
    expect(planRecovery(input, M1, [M2, M3]).steps).toEqual([]);
  });

  it('at a slow etcd says so, and allows no recovery', async () => {
    const members = membersAre({ healthy: false, unknown: true });
    const { input, status } = await look({ view: async () => ({ quorum: false, slow: true, members }) });
    expect(status.problems[0].message).toMatch(/^etcd is slow/);
    expect(JSON.stringify(status)).not.toMatch(DRASTIC);
    expect(planRecovery(input, M1, [M2, M3])).toMatchObject({
      steps: [],
      blocked: [{ message: expect.stringContaining('slow') }],
    });
  });

  it.each([
    ['answer, while their control plane does not', {}, []],
    [
      'are hidden from us, while the worker reaches them',
      { [M1]: unreachable, [M2]: unreachable, [M3]: unreachable },
      [M1, M2, M3],
    ],
    ['are hidden from us, but for one', { [M2]: unreachable, [M3]: unreachable }, [M2, M3]],
  ])('at masters that %s gives none up', async (_, machines, reached) => {
    const { status } = await look({ view: silent, machines, probe: async () => reached });
    expect(status.problems[0].code).toBe('no-control-plane');
    expect(JSON.stringify(status)).not.toMatch(DRASTIC);
  });

  it.each([
    [[M2, M3], /muster etcd recover --from m1 --dead m2 m3/],
    [[M1, M2, M3], /etcd restore/],
  ])('still names the way out when %j are dead', async (dead, advice) => {
    const machines = Object.fromEntries(dead.map((address) => [address, unreachable]));
    expect(formatText((await look({ view: silent, machines })).status.problems[0].next)).toMatch(advice);
  });

  it("does not blame a host's SSH for an error of our own", async () => {
    const machines = { [W1]: { inspect: failing(new TypeError('facts is not iterable')) } };
    const { status } = await look({ view: async () => well.observed.etcd, machines });
    expect(status.hosts.at(-1).notes).toEqual(['it could not be inspected (facts is not iterable)']);
  });
});

describe('a silent host', () => {
  it('is probed from the master that leads to the API, before any inspection has ended', async () => {
    let hasProbed;
    const probed = new Promise((resolve) => (hasProbed = resolve));
    const slow = (address: string) => ({ inspect: () => probed.then(() => well.observed.hosts.get(address).facts) });
    const { input } = await look({
      view: async () => well.observed.etcd,
      access: async () => ({ master: { address: M2 } }),
      probe: async () => (hasProbed(), []),
      machines: { [M1]: slow(M1), [M2]: slow(M2), [M3]: slow(M3), [W1]: unreachable },
    });
    expect(input.observed.hosts.get(W1)).toMatchObject({ peerProbe: { name: 'm2', reached: false } });
  });

  it('is probed from an inspected host when the API is down', async () => {
    const { input } = await look({ view: silent, machines: { [M1]: unreachable } });
    expect(input.observed.hosts.get(M1)).toMatchObject({ peerProbe: { name: 'm2', reached: false } });
  });
});
