import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { apiEndpointOf } from '../../../src/model/api-endpoint.js';
import type { ClusterRecord } from '../../../src/model/record.js';
import { effectiveConfig } from '../../../src/plan/inventory/effective-config.js';
import { scratch } from '../../state/fixtures.js';
import { addressOf } from '../scenario-hosts.js';
import { readScenario } from '../scenario.js';

/** Plans a scenario with more on record, and with the images that the file now lists. */
function planOf(scenario, fields: Partial<ClusterRecord> = {}, current = fields.images) {
  const path = join(scratch(), 'scenario.yaml');
  writeFileSync(path, stringify(scenario));
  const { input, plan } = readScenario(path);
  const { externalEtcd = false, settings } = scenario;
  const record = { ...input.record, ...fields, identity: { ...input.record.identity, externalEtcd } };
  const listed = { ...input.desired, externalEtcd, settings: { ...input.desired.settings, ...settings } };
  const desired = effectiveConfig(listed, record);
  const observed = externalEtcd ? { ...input.observed, etcd: undefined } : input.observed;
  const { steps, blocked } = plan({ ...input, record, desired, observed, images: current && { current } });

  const idOf = (words) => steps.find(({ kind, name }) => `${kind} ${name}` === words)?.id;
  const awaits = (id, earlier) =>
    steps.find((step) => step.id === id)?.after.some((each) => each === earlier || awaits(each, earlier)) ?? false;
  return {
    desired,
    blocked,
    steps: steps.map(({ kind, name }) => `${kind} ${name}`),
    follows: (later, earlier) => awaits(idOf(later), idOf(earlier)),
  };
}

describe('workers with lvscare', () => {
  const lvscare = { image: 'lvscare:v5', vip: '10.103.97.2' };
  const images = { patches: [], applications: [], lvscare };
  const balancer = { kind: 'lvscare', ...lvscare, masters: ['m1', 'm2', 'm3'].map(addressOf) };
  const cluster = { cluster: 'm1 m2 m3 w1', hosts: { w1: { facts: { balancer } } } };

  it('keep it while the masters stay', () => {
    expect(planOf(cluster, { images })).toMatchObject({ steps: [] });
  });

  it('have it updated before a master goes', () => {
    const { follows } = planOf({ ...cluster, file: 'm2 m3 w1' }, { images });
    expect(follows('etcd-member-remove m1', 'balancer w1')).toBe(true);
  });

  it('get haproxy once balancerImage is set', () => {
    const settings = { balancerImage: 'haproxy:3', balancerImageIsChosen: true };
    const { desired, steps } = planOf({ ...cluster, settings }, { images });
    expect(steps).toEqual(['balancer w1']);
    expect(apiEndpointOf(desired, { images })).toEqual({ kind: 'haproxy', image: 'haproxy:3' });
  });
});

describe('the registry', () => {
  const images = { rootfs: { reference: 'k8s:v1', version: 'v1.34.3' }, patches: [], applications: [] };
  const registry = { address: addressOf('m1'), domain: 'sealos.hub', target: addressOf('m1') };
  const member = (is = '', target = registry.target) => ({
    is,
    record: { images: ['k8s:v1'] },
    facts: { resolves: { 'sealos.hub': target } },
  });
  const members = (hosts = {}) => ({
    cluster: 'm1 m2 m3 w1',
    hosts: { m1: member(), m2: member(), m3: member(), w1: member(), ...hosts },
  });

  it('stays on a host that is down while nothing needs it', () => {
    expect(planOf(members({ m1: member('dead') }), { images, registry }).steps).toEqual([]);
  });

  it('leaves a host that is down for a join that needs it', () => {
    const { follows } = planOf({ ...members({ m1: member('dead') }), file: 'm1 m2 m3 w1 w2' }, { images, registry });
    expect(follows('install w2', 'registry m2')).toBe(true);
  });

  it('has moved, with every host behind it, before its live host is drained', () => {
    const { follows } = planOf({ ...members(), file: 'm2 m3 w1' }, { images, registry });
    for (const step of ['registry m2', 'point-registry m3', 'point-registry w1']) {
      expect(follows('drain m1', step), step).toBe(true);
    }
  });

  it('is shown to a host that missed its move', () => {
    const { steps } = planOf(members({ w1: member('', addressOf('m9')) }), { images, registry });
    expect(steps).toEqual(['point-registry w1']);
  });

  it('is filled before a new patch or application runs', () => {
    const wanted = { ...images, patches: ['patch:v1'], applications: ['app:v1'] };
    const { follows } = planOf(members(), { images, registry }, wanted);
    expect(follows('image-commands w1', 'registry m1')).toBe(true);
    expect(follows('application m1', 'image-commands w1')).toBe(true);
  });
});

describe('an imported cluster', () => {
  it('keeps the master whose own address is the endpoint, and says what to do', () => {
    const { steps, blocked } = planOf({ cluster: 'm1 m2 m3', file: 'm2 m3', endpoint: `${addressOf('m1')}:6443` });
    expect(steps).toEqual([]);
    expect(blocked).toMatchObject([{ host: addressOf('m1'), next: expect.stringContaining('controlPlaneEndpoint') }]);
  });

  it('loses a master and no member of an external etcd', () => {
    const apart = { record: { memberId: undefined, peerUrls: undefined } };
    const { steps } = planOf({ cluster: 'm1 m2', file: 'm2', hosts: { m1: apart, m2: apart }, externalEtcd: true });
    expect(steps).toContain('ssh-cleanup m1');
    expect(steps.join()).not.toContain('etcd');
  });
});
