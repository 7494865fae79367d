import { describe, expect, it } from 'vitest';
import { formatText } from '../../src/model/advice.js';
import { matchHosts } from '../../src/plan/inventory/match-hosts.js';
import { withHealthProblems } from '../../src/plan/status/health.js';
import { statusOf } from '../../src/plan/status/status.js';
import { findVipProber } from '../../src/plan/vip/checks.js';
import { addressOf, words } from './scenario-hosts.js';
import { scenarioOf } from './scenario.js';

const [VIP, OTHER] = ['192.0.2.100', '192.0.2.101'];

/** A cluster whose masters run keepalived for `has`, if that is given, and a Clusterfile that `wants` a VIP or none. */
function cluster({ has, wants, holders = 'm1', hosts = {}, apiVip = {}, install = undefined, ...scenario }) {
  const masters = words(scenario.cluster).filter((name) => name.startsWith('m'));
  const described = [...new Set([...masters, ...words(scenario.file)])].map((name) => {
    const runs = has && masters.includes(name);
    const facts = {
      links: [{ interface: 'eth0', cidr: `${addressOf(name)}/24` }],
      vip: runs ? { address: has, isRunning: true, holds: words(holders).includes(name) } : undefined,
      marks: runs ? { vip: [has, '-', ...masters.map(addressOf)].join(' ') } : {},
    };
    return [name, { ...hosts[name], facts: { ...facts, ...hosts[name]?.facts } }];
  });
  const { input, plan } = scenarioOf({
    ...scenario,
    hosts: Object.fromEntries(described),
    record: { apiVip: has && { address: has } },
    documents: { was: has ? { cluster: { apiServer: { certSANs: [has] } } } : {} },
    settings: { more: { install, apiVip: wants && { address: wants, ...apiVip } } },
  });
  const { steps, blocked, warnings } = plan(input);
  const before = (id) => steps[id - 1].after.flatMap((earlier) => [earlier, ...before(earlier)]);
  const names = steps.map(({ kind, name }) => `${kind} ${name}`);
  const follows = (later, earlier) => before(names.indexOf(later) + 1).includes(names.indexOf(earlier) + 1);
  return {
    input,
    plan,
    steps,
    blocked,
    warnings,
    names,
    follows,
    vipSteps: names.filter((name) => name.includes('vip')),
  };
}

const ON_ALL = ['configure-vip m1', 'configure-vip m2', 'configure-vip m3', 'confirm-vip m1'];

describe('an edit to apiVip', () => {
  it('comes up after every master of a new cluster has joined', () => {
    const { vipSteps, follows } = cluster({ file: 'm1 m2 m3', wants: VIP });
    expect(vipSteps).toEqual(ON_ALL);
    expect(follows('configure-vip m1', 'join m3')).toBe(true);
  });

  it.each([
    ['added', undefined, VIP, ON_ALL],
    ['changed', VIP, OTHER, ON_ALL],
    ['taken off', VIP, undefined, ['remove-vip m1', 'remove-vip m2', 'remove-vip m3']],
  ])('is %s in the apply that changes the certificates, after them', (_, has, wants, expected) => {
    const { vipSteps, follows, blocked } = cluster({ cluster: 'm1 m2 m3', has, wants });
    expect([vipSteps, blocked]).toEqual([expected, []]);
    expect(follows(expected[0], 'reconfigure m3')).toBe(true);
  });

  it('has a firewall open for VRRP from before it is added until it has been taken off', () => {
    const hosts = { m1: { facts: { setup: { firewalls: ['ufw'], sysctls: {}, modules: [] } } } };
    const scenario = { cluster: 'm1', hosts, install: { kubernetes: 'v1.34.3' } };
    const course = ({ steps }) =>
      steps.flatMap(({ kind, rules }) => {
        if (rules) return rules.openings.some(({ protocol }) => protocol === 'vrrp') ? 'open' : 'closed';
        return kind.endsWith('-vip') ? kind : [];
      });
    expect(course(cluster({ ...scenario, wants: VIP }))).toEqual(['open', 'configure-vip', 'confirm-vip']);
    expect(course(cluster({ ...scenario, has: VIP }))).toEqual(['open', 'remove-vip', 'closed']);
  });

  it('changes the interface with no rollout', () => {
    expect(cluster({ cluster: 'm1 m2 m3', has: VIP, wants: VIP, apiVip: { interface: 'eth0' } }).names).toEqual(ON_ALL);
  });

  it.each([false, true])('plans nothing where it is unchanged (offline: %s)', (offline) => {
    expect(cluster({ cluster: 'm1 m2 m3', has: VIP, wants: VIP, offline }).steps).toEqual([]);
  });

  it('waits with its rollout while a master joins, and that one gets the old VIP', () => {
    const { steps, blocked } = cluster({ cluster: 'm1 m2', file: 'm1 m2 m3', has: VIP, wants: OTHER });
    expect(steps.flatMap((step) => step.config?.address ?? [])).toEqual([VIP, VIP, VIP]);
    expect(blocked).toMatchObject([{ code: 'rollout-waits' }]);
  });

  it('is not taken off while a master is down', () => {
    expect(cluster({ cluster: 'm1 m2 m3', has: VIP, hosts: { m3: { is: 'dead' } } }).steps).toEqual([]);
  });

  it('is left for apply by a command that names its hosts', () => {
    const { steps } = cluster({ cluster: 'm1 m2 m3', file: 'm1 m2', request: { hosts: 'm3' }, has: VIP });
    expect(steps.flatMap((step) => step.config?.address ?? [])).toEqual([VIP, VIP]);
  });
});

describe('the peers', () => {
  const withVip = (scenario) => cluster({ cluster: 'm1 m2 m3', has: VIP, wants: VIP, ...scenario });

  it('know of a new master before it starts, and it starts before an old one lets go', () => {
    const { follows } = withVip({ file: 'm1 m2 m4' });
    expect(follows('configure-vip m4', 'configure-vip m3')).toBe(true);
    expect(follows('release-vip m3', 'configure-vip m4')).toBe(true);
    expect(follows('etcd-member-remove m3', 'release-vip m3')).toBe(true);
  });

  it('drop a master that is forced out, with no login to it', () => {
    const { steps, vipSteps } = withVip({ file: 'm1 m2', hosts: { m3: { is: 'dead' } }, request: { force: 'm3' } });
    expect(vipSteps).toEqual(['configure-vip m1', 'configure-vip m2', 'confirm-vip m1']);
    expect(steps.find(({ config }) => config).config.masters).toEqual(['192.0.2.11', '192.0.2.12']);
  });

  it('do not gain a master that the holder cannot be told of', () => {
    const { vipSteps, warnings } = withVip({ file: 'm1 m2 m3 m4', hosts: { m1: { is: 'refuses-login' } } });
    expect(vipSteps).not.toContain('configure-vip m4');
    expect(warnings.map(formatText).join()).toContain('m4 cannot share the VIP until m1 is told');
  });

  it('are only the survivor after a recovery', () => {
    const { steps } = withVip({ hosts: { m2: { is: 'dead' }, m3: { is: 'dead' } }, command: 'recover m1 m2 m3' });
    expect(steps.flatMap(({ config }) => config ?? [])).toEqual([{ address: VIP, masters: ['192.0.2.11'] }]);
  });

  it('regain a master whose removal is called off', () => {
    const m3 = { record: { phase: 'removing' }, facts: { vip: { address: VIP, isRunning: false, holds: false } } };
    expect(withVip({ hosts: { m3 }, command: 'abort' }).vipSteps).toContain('configure-vip m3');
  });
});

describe('preflight', () => {
  it.each([
    ['198.51.100.1', {}, 'vip-off-subnet', 'it is on no subnet of m1. m1 has 192.0.2.11/24 on eth0'],
    [VIP, { apiVip: { interface: 'eth1' } }, 'vip-off-subnet', 'it is on no subnet of eth1'],
    ['192.0.2.255', {}, 'vip-off-subnet', 'broadcast address'],
    [VIP, { hosts: { m2: { facts: { addresses: ['192.0.2.12', VIP] } } } }, 'vip-in-use', 'm2 has it'],
  ])('refuses the whole file for %s %j', (wants, more, code, words) => {
    const { steps, blocked } = cluster({ cluster: 'm1 m2 m3', file: 'm1 m2 m3 w1', wants, ...more });
    expect([steps, blocked]).toMatchObject([[], [{ code, message: expect.stringContaining(words) }]]);
  });

  it('keeps out a new master on another subnet', () => {
    const m4 = { facts: { links: [{ interface: 'eth0', cidr: '192.0.2.14/28' }] } };
    const { steps, blocked } = cluster({
      cluster: 'm1 m2 m3',
      file: 'm1 m2 m3 m4',
      has: VIP,
      wants: VIP,
      hosts: { m4 },
    });
    expect([steps, blocked]).toMatchObject([[], [{ name: 'm4', code: 'vip-off-subnet' }]]);
  });

  it.each([
    [undefined, VIP, 'm1'],
    [VIP, OTHER, 'm1'],
    [VIP, VIP, undefined],
    [undefined, '198.51.100.1', undefined],
  ])('asks the subnet only about a new address that is on it: from %s to %s', (has, wants, name) => {
    const { input } = cluster({ cluster: 'm1 m2 m3', has, wants });
    expect(findVipProber(input, matchHosts(input))?.name).toBe(name);
  });
});

it.each([
  ['m2', []],
  ['', ['vip-not-held']],
  ['m1 m2', ['vip-split']],
])('says in the status that %j holds it', (holders, codes) => {
  const { input } = cluster({ cluster: 'm1 m2 m3', has: VIP, wants: VIP, holders });
  const { apiVip, healthy, problems } = withHealthProblems(statusOf(input), input);
  expect(apiVip).toEqual({ address: VIP, holders: words(holders) });
  expect([healthy, problems.map(({ code }) => code)]).toEqual([codes.length === 0, codes]);
});
