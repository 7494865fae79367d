import { describe, expect, it } from 'vitest';
import { formatText } from '../../../src/model/advice.js';
import { addressOf } from '../scenario-hosts.js';
import { INSTALL, planWith, SETUP, SYSTEM } from '../system-facts.js';

/** What preflight says of one new host: the codes that block it, and `warning` for each warning that names it. */
function findings({ host = 'w1', system = {}, setup = {}, joinFacts = {}, settings, kubeadm, others, ...scenario }) {
  const facts = { system: { ...SYSTEM, ...system }, setup: { ...SETUP, ...setup } };
  const hosts = { ...others, [host]: { facts, joinFacts } };
  const plan = planWith({ cluster: 'm1 m2 m3', file: `m1 m2 m3 ${host}`, hosts, ...scenario }, settings, kubeadm);
  return [
    ...plan.blocked.filter((each) => each.host === addressOf(host)).map(({ code }) => code),
    ...plan.warnings.filter((text) => formatText(text).includes(`${host} `)).map(() => 'warning'),
  ];
}

const ignoring = (...ignorePreflightErrors: string[]) => ({ join: { nodeRegistration: { ignorePreflightErrors } } });
const runtime = (fields: object) => ({ runtime: { ...SYSTEM.runtime, ...fields } });
const at = (port: number, states: Record<string, string>) => ({
  connections: Object.fromEntries(Object.entries(states).map(([name, state]) => [`${addressOf(name)}:${port}`, state])),
});
const small = { capacity: { cpu: 1000, memory: 2 ** 30 } };
const stock = { setup: { sysctls: {} }, joinFacts: { swapOn: true }, system: { commands: ['mount', 'losetup', 'cp'] } };
const withUfw = { facts: { setup: { ...SETUP, firewalls: ['ufw'] } } };
const allShut = at(6443, { m1: 'blocked', m2: 'refused', m3: 'blocked' });

describe('preflight', () => {
  it.each([
    ['a sound host', {}, []],
    ['a host that is not set up', stock, ['swap', 'sysctl', 'warning']],
    ['the same under install', { ...stock, settings: INSTALL }, []],
    [
      'no br_netfilter before 1.30',
      { version: 'v1.29.4', setup: { sysctls: { 'net.ipv4.ip_forward': '1' } } },
      ['sysctl'],
    ],
    ['no br_netfilter to load', { settings: INSTALL, system: { missingModules: ['br_netfilter'] } }, ['kernel']],
    ['no IPVS, which is not used', { system: { missingModules: ['ip_vs'] } }, []],
    ['a small worker', { joinFacts: small }, []],
    ['a small master', { host: 'm4', joinFacts: small }, ['too-small', 'too-small']],
    ['one check that is ignored', { host: 'm4', joinFacts: small, kubeadm: ignoring('numcpu') }, ['too-small']],
    ['a skipped phase', { host: 'm4', joinFacts: small, kubeadm: { join: { skipPhases: ['preflight'] } } }, []],
    [
      "the first master, by init's list",
      { cluster: '', file: 'm1', host: 'm1', joinFacts: small, kubeadm: ignoring('all') },
      ['too-small', 'too-small'],
    ],
    ['a busy port that is ignored', { joinFacts: { listeningPorts: [10250] }, kubeadm: ignoring('Port-10250') }, []],
    [
      'CentOS 7, whatever is ignored',
      { system: { systemd: 219 }, setup: { bash: '4.2' }, kubeadm: ignoring('all') },
      ['old-system', 'old-system'],
    ],
    ['kernel 4.18 at 1.33', { version: 'v1.33.4', system: { kernel: '4.18.0-553.el8' } }, ['old-system']],
    ['kernel 4.18 at 1.34', { system: { kernel: '4.18.0-553.el8' } }, []],
    ['cgroup v1 at 1.34', { system: { cgroupVersion: 1 } }, []],
    ['cgroup v1 at 1.35', { version: 'v1.35.0', system: { cgroupVersion: 1 } }, ['cgroups', 'cgroups']],
    [
      'the same, allowed',
      {
        version: 'v1.35.0',
        system: { cgroupVersion: 1 },
        kubeadm: { ...ignoring('SystemVerification'), kubelet: { failCgroupV1: false } },
      },
      [],
    ],
    ['no memory controller', { system: { cgroupControllers: ['cpu', 'cpuset', 'pids'] } }, ['cgroups']],
    [
      'no conntrack at 1.31',
      { version: 'v1.31.2', system: { commands: ['ip', 'iptables', 'nsenter', 'mount'] } },
      ['missing-command'],
    ],
    ['a masked kubelet', { system: { kubeletUnit: 'masked' } }, ['not-prepared']],
    ['another cgroup driver', { system: runtime({ cgroupDriver: 'cgroupfs' }) }, ['cgroup-driver']],
    ['one that the kubelet adopts', { system: runtime({ cgroupDriver: 'cgroupfs', version: 'v2.1.4' }) }, []],
    [
      "Docker's containerd, under install",
      { settings: INSTALL, system: runtime({ hasCriDisabled: true }) },
      ['no-runtime'],
    ],
    ["a stray file in etcd's folder", { host: 'm4', system: { etcdFolderEntry: 'notes' } }, ['etcd-data']],
    ['a firewall that muster does not manage', { setup: { firewalls: ['ufw'] } }, ['warning']],
  ])('on %s', (_, given, expected) => {
    expect(findings(given)).toEqual(expected);
  });

  it.each([
    ['no master', { system: allShut }, ['cannot-reach']],
    ['only some', { system: at(6443, { m1: 'blocked', m2: 'open' }) }, ['warning']],
    ['all but a dead one', { system: at(6443, { m1: 'blocked', m2: 'open' }), others: { m1: 'dead' } }, []],
    [
      'none, before the plan opens them',
      { system: allShut, settings: INSTALL, others: { m1: withUfw, m2: withUfw, m3: withUfw } },
      [],
    ],
    ['no etcd peer', { host: 'm4', system: at(2380, { m2: 'blocked' }) }, ['cannot-reach']],
    [
      'the same, before the plan opens it',
      { host: 'm4', system: at(2380, { m2: 'blocked' }), settings: INSTALL, others: { m2: withUfw } },
      [],
    ],
    [
      'no endpoint',
      { endpoint: 'api.example:443', system: { connections: { 'api.example:443': 'blocked' } } },
      ['cannot-reach'],
    ],
    ['the endpoint alone', { endpoint: 'api.example:443', system: allShut }, []],
    ['a new master that does not listen yet', { cluster: '', file: 'm1 w1', system: at(6443, { m1: 'refused' }) }, []],
    ['no new master', { cluster: '', file: 'm1 w1', system: at(6443, { m1: 'blocked' }) }, ['cannot-reach']],
  ])('on a host that reaches %s', (_, given, expected) => {
    expect(findings(given)).toEqual(expected);
  });

  it('refuses to drain a host whose bash could not run the wipe', () => {
    const hosts = { w1: { facts: { setup: { ...SETUP, bash: '4.2' } } } };
    expect(planWith({ cluster: 'm1 w1 w2', file: 'm1 w2', hosts })).toMatchObject({
      steps: [],
      blocked: [{ code: 'old-system' }],
    });
  });
});
