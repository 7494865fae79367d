import { describe, expect, it } from 'vitest';
import { planApply } from '../../src/plan/apply.js';
import { buildPlanInput } from '../../src/plan/build-input.js';
import { planNodeMove } from '../../src/plan/move/plan.js';
import { addressOf, newAddressOf } from './scenario-hosts.js';
import { scenarioOf } from './scenario.js';

const inputOf = (hosts, more = {}) => scenarioOf({ cluster: 'm1 m2 m3 w1 w2', hosts, ...more }).input;
const kinds = ({ steps }) => steps.map(({ kind }) => kind);
const codes = ({ blocked }) => blocked.map(({ code }) => code);

/** The same cluster as it was before anything was learned, with other sightings, and perhaps another request. */
function reobserved(hosts, sightings: (seen) => object, request = { kind: 'clusterfile' } as object) {
  const { desired, observed } = inputOf(hosts);
  const changed = new Map([...observed.hosts, ...Object.entries(sightings(Object.fromEntries(observed.hosts)))]);
  return buildPlanInput({ desired, record: inputOf({}).record, request, observed: { ...observed, hosts: changed } });
}

describe('a machine at a new address', () => {
  const there = newAddressOf('w1');

  it('takes over the record of the host that it is', () => {
    const { record } = inputOf({ w1: 'moved' });
    expect(record.hosts.has(addressOf('w1'))).toBe(false);
    expect(record.hosts.get(there)).toMatchObject({ name: 'w1', nodeAddress: there, movedFrom: [addressOf('w1')] });
  });

  it.each([
    ['another machine ID', { w1: { is: 'moved', facts: { machineId: 'new' } } }, {}, 'clone'],
    [
      'no address in nodeSubnet',
      { w1: 'moved' },
      { settings: { more: { nodeSubnet: '192.0.2.0/24' } } },
      'no-node-address',
    ],
    [
      "another host's node address",
      { w1: { is: 'moved', facts: { addresses: [addressOf('w2')] } } },
      {},
      'address-taken',
    ],
  ])('refuses the whole plan if it has %s, so that the recorded host is not removed', (_, hosts, more, code) => {
    const input = inputOf(hosts, more);
    expect(planApply(input)).toMatchObject({ steps: [], blocked: [{ code }] });
    expect(input.record.hosts.has(addressOf('w1'))).toBe(true);
  });

  it('is no move if it is a clone that joined under another name', () => {
    const input = inputOf({ w1: { is: 'moved', facts: { nodeName: 'w9' } } });
    expect(input.record.hosts.has(there)).toBe(false);
    expect(kinds(planApply(input))).not.toContain('move-host');
  });

  it('is no move if another listed machine makes the same claim', () => {
    const input = reobserved({ w1: 'moved' }, (seen) => ({ '198.51.100.99': seen[there] }));
    expect(codes(planApply(input))).toEqual(['clone', 'clone']);
  });

  it('needs a new host key to be accepted', () => {
    const newKey = (seen) => ({ [there]: { ...seen[there], hostKey: 'new' } });
    expect(codes(planApply(reobserved({ w1: 'moved' }, newKey)))).toEqual(['host-key-changed']);
    const accepted = reobserved({ w1: 'moved' }, newKey, { kind: 'clusterfile', acceptedKeys: [there] });
    expect(kinds(planApply(accepted))).toContain('move-host');
    expect(accepted.record.hosts.get(there).hostKey).toBe('new');
  });

  it('moves with --force past a machine that cannot be identified, and never past the original', () => {
    const forced = (is) => {
      const input = reobserved({ w1: is }, () => ({}), { kind: 'hosts', hosts: [there], move: true, force: [there] });
      return planNodeMove(input, 'w1', there);
    };
    expect(kinds(forced('moved hidden'))).toContain('move-host');
    expect(forced('cloned')).toMatchObject({ steps: [], blocked: [{ code: 'clone' }] });
  });

  it('takes the registry with it', () => {
    const registry = { address: addressOf('m3'), domain: 'sealos.hub', target: addressOf('m3') };
    const input = inputOf({ m3: 'moved' }, { record: { registry } });
    expect(input.record.registry).toMatchObject({ address: newAddressOf('m3'), target: newAddressOf('m3') });
    expect(kinds(planApply(input)).filter((kind) => kind === 'point-registry')).toHaveLength(5);
  });

  it('repeats neither the snapshot nor the restart after a kill', () => {
    const input = inputOf({ m3: { is: 'moved', facts: { marks: { address: newAddressOf('m3') } } } });
    expect(kinds(planApply(input))).toEqual(['etcd-member-update', 'balancer', 'balancer', 'finish-move']);
  });
});

it('does not call two hosts that have swapped addresses reinstalled', () => {
  const showing = (name) => ({ failure: 'host-key-changed', offeredKey: `key of ${name}`, problem: {} });
  const input = reobserved({}, () => ({ [addressOf('w1')]: showing('w2'), [addressOf('w2')]: showing('w1') }));
  expect(codes(planApply(input))).toEqual(['address-taken', 'address-taken']);
});

it('moves a host whose SSH address has stayed only when the operator says so', () => {
  const elsewhere = (seen) => {
    const probe = seen[addressOf('w1')];
    return { [addressOf('w1')]: { ...probe, facts: { ...probe.facts, addresses: ['203.0.113.5'], links: [] } } };
  };
  const plan = planApply(reobserved({}, elsewhere));
  expect(plan.steps).toEqual([]);
  expect(JSON.stringify(plan.warnings)).toContain('node move');
  const asked = reobserved({}, elsewhere, { kind: 'hosts', hosts: [addressOf('w1')], move: true });
  expect(planNodeMove(asked, 'w1', addressOf('w1')).steps[1]).toMatchObject({
    kind: 'move-host',
    reason: expect.stringContaining('to 203.0.113.5'),
  });
});
