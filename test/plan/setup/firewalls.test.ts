import { describe, expect, it } from 'vitest';
import { iptablesRules, richRules } from '../../../src/host/setup/firewall.js';
import { addressOf } from '../scenario-hosts.js';
import { INSTALL, planWith, SETUP } from '../system-facts.js';

const setup = { ...SETUP, firewalls: ['ufw'] };
const firewallSteps = (plan) => plan.steps.filter(({ kind }) => kind === 'configure-firewall');
const stepOf = (plan, kind: string, name: string) =>
  plan.steps.find((each) => each.kind === kind && each.name === name);

/** Every host has ufw on, and those of the cluster have what its creation gave them. */
function plan(cluster: string, file: string, { settings = INSTALL, hosts = {}, ...rest } = {}) {
  const on = (names: string, factsOf) =>
    Object.fromEntries(
      names
        .split(' ')
        .map((word) => word.split(':')[0])
        .map((name) => [name, hosts[name] ?? { facts: factsOf(name) }]),
    );
  const blank = Object.fromEntries(cluster.split(' ').map((name) => [name, { facts: { setup } }]));
  const created = planWith({ file: cluster, hosts: blank }, INSTALL);
  const marksOf = (name: string) => ({
    firewall: JSON.stringify(stepOf(created, 'configure-firewall', name).rules),
    setup: JSON.stringify(stepOf(created, 'set-up-host', name).setup),
  });
  const all = { ...on(file, () => ({ setup })), ...on(cluster, (name) => ({ setup, marks: marksOf(name) })) };
  return planWith({ cluster, file, hosts: all, ...rest }, settings);
}

function follows(whole, step, earlier): boolean {
  return step.after.some((id) => id === earlier.id || follows(whole, whole.steps[id - 1], earlier));
}

describe('the firewalls', () => {
  it('need nothing once the cluster is created', () => {
    expect(plan('m1 m2 m3 w1', 'm1 m2 m3 w1').steps).toEqual([]);
  });

  it('are left alone without install', () => {
    expect(
      plan('m1 w1', 'm1 w2', { settings: {} })
        .steps.map(({ kind }) => kind)
        .join(),
    ).not.toMatch(/firewall|set-up/);
  });

  it('open before a join, and close after a removal', () => {
    const swap = plan('m1 w1', 'm1 w2');
    const [open, close] = firewallSteps(swap).filter(({ name }) => name === 'm1');
    expect([open.notes, close.notes]).toEqual([
      [`let in hosts: ${addressOf('w2')}`],
      [`shut out hosts: ${addressOf('w1')}`],
    ]);
    expect(follows(swap, stepOf(swap, 'join', 'w2'), open)).toBe(true);
    expect(follows(swap, close, stepOf(swap, 'ssh-cleanup', 'w1'))).toBe(true);
    expect(firewallSteps(swap).findLast(({ name }) => name === 'w2').rules.hosts).toEqual([addressOf('m1')]);
  });

  it("let a new master in to the etcd of the master that it replaces, before that one's wipe", () => {
    const swap = plan('m1 m2 m3 w1', 'm4 m2 m3 w1');
    const open = stepOf(swap, 'configure-firewall', 'm1');
    expect(open.rules.masters).toContain(addressOf('m4'));
    expect(follows(swap, stepOf(swap, 'ssh-cleanup', 'm1'), open)).toBe(true);
  });

  it('give a host that changes its role new rules only after its wipe', () => {
    const change = plan('m1 w1 w2', 'm1 w1:master w2');
    const own = firewallSteps(change).filter(({ name }) => name === 'w1');
    expect(own.map((step) => follows(change, step, stepOf(change, 'ssh-cleanup', 'w1')))).toEqual([true]);
    expect(stepOf(change, 'configure-firewall', 'm1').notes).toEqual([`let in masters: ${addressOf('w1')}`]);
  });

  it('stay open to a host whose removal is refused, and close to one that is forced out', () => {
    const hosts = { w1: 'dead' };
    expect(plan('m1 w1 w2', 'm1 w2', { hosts }).steps).toEqual([]);
    const forced = plan('m1 w1 w2', 'm1 w2', { hosts, request: { force: 'w1' } });
    expect(firewallSteps(forced).map(({ name }) => name)).toEqual(['m1', 'w2']);
  });

  it('open the ports of the pod network and of the virtual address', () => {
    const settings = { ...INSTALL, network: { name: 'calico' }, apiVip: { address: '192.0.2.10' } };
    const created = planWith({ file: 'm1 m2 w1', hosts: { m1: { facts: { setup } } } }, settings);
    const { rules, notes } = stepOf(created, 'configure-firewall', 'm1');
    expect(notes).toContain('open 2379-2380/tcp, vrrp from the masters');
    expect(notes).toContain("open 10250/tcp, 4789/udp, 5473/tcp, 5443/tcp from the cluster's hosts");
    const ipv4 = iptablesRules(rules, 'ipv4').split('\n');
    expect(ipv4.filter((line) => line.includes('-p 112'))).toEqual([
      `-A muster-input -s ${addressOf('m2')} -p 112 -j ACCEPT`,
    ]);
    expect(iptablesRules(rules, 'ipv6')).not.toContain(' -s ');
    expect(richRules(rules)).toContain(
      `rule family="ipv4" source address="${addressOf('m2')}" protocol value="112" accept`,
    );
  });
});
