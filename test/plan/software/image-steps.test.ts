import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { formatText } from '../../../src/model/advice.js';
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

describe('an imported cluster', () => {
  it('keeps the master whose own address is the endpoint, and says what to do', () => {
    const { steps, blocked } = planOf({ cluster: 'm1 m2 m3', file: 'm2 m3', endpoint: `${addressOf('m1')}:6443` });
    expect(steps).toEqual([]);
    expect(blocked).toMatchObject([{ host: addressOf('m1'), code: 'is-endpoint' }]);
    expect(formatText(blocked[0].next)).toContain('controlPlaneEndpoint');
  });

  it('loses a master and no member of an external etcd', () => {
    const apart = { record: { memberId: undefined, peerUrls: undefined } };
    const { steps } = planOf({ cluster: 'm1 m2', file: 'm2', hosts: { m1: apart, m2: apart }, externalEtcd: true });
    expect(steps).toContain('ssh-cleanup m1');
    expect(steps.join()).not.toContain('etcd');
  });
});
