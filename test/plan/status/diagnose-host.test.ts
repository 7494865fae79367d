import { Chalk } from 'chalk';
import { describe, expect, it } from 'vitest';
import { formatText } from '../../../src/model/advice.js';
import { planDefrag } from '../../../src/plan/etcd/defrag.js';
import { planRebuild, recordRebuild } from '../../../src/plan/repair/rebuild.js';
import { withHealthProblems } from '../../../src/plan/status/health.js';
import { statusOf } from '../../../src/plan/status/status.js';
import { renderPlan } from '../../../src/ui/plan.js';
import { addressOf } from '../scenario-hosts.js';
import { scenarioOf } from '../scenario.js';

const running = (unit) => ({ unit, state: 'running', startsAtBoot: true });
const sick = (name, health = {}, facts = {}) => ({
  facts: {
    resolves: { 'apiserver.cluster.local': name.startsWith('m') ? addressOf(name) : '127.0.0.1' },
    health: {
      kubelet: running('kubelet'),
      runtime: running('containerd'),
      kubeletName: name,
      missingFiles: [],
      disks: [],
      ...health,
    },
    ...facts,
  },
});
const failing = (unit) => ({ ...running(unit), state: 'failing' });
const stopped = (unit) => ({ ...running(unit), state: 'stopped' });
const disk = (usedPercent) => ({ mountPoint: '/var', usedPercent, isReadOnly: false });

/** `stores` has what the etcd of each master says of itself. */
function open({ stores = {}, ...scenario }) {
  const { input: plain, plan } = scenarioOf({ cluster: 'm1 m2 m3 w1', ...scenario });
  const { etcd } = plain.observed;
  const store = (name) => ({
    bytes: 1,
    bytesInUse: 1,
    raftIndex: 9000,
    appliedIndex: 9000,
    alarms: [],
    ...stores[name],
  });
  const members = etcd?.members.map((member) => ({ ...member, store: store(member.name) }));
  const input = { ...plain, observed: { ...plain.observed, etcd: etcd && { ...etcd, members } } };
  const { problems, warnings } = withHealthProblems(statusOf(input), input);
  return {
    input,
    plan: plan(input),
    codes: [...new Set(problems.map(({ code }) => code))],
    warnings: warnings.map(formatText),
  };
}

const kindsOf = ({ steps }) => steps.map(({ kind, name }) => `${kind} ${name}`);
const NOSPACE = { m2: { alarms: [{ alarm: 'NOSPACE', memberId: '1' }] } };

describe('a status', () => {
  it.each([
    ['nothing on a healthy host', { hosts: { m1: sick('m1'), w1: sick('w1') } }, []],
    [
      'a full disk, and not the runtime and the kubelet that it has stopped',
      {
        hosts: { w1: sick('w1', { disks: [disk(100)], runtime: failing('containerd'), kubelet: failing('kubelet') }) },
      },
      ['disk-full'],
    ],
    [
      'the runtime, and not the kubelet and the Node',
      {
        hosts: { w1: sick('w1', { runtime: failing('containerd'), kubelet: failing('kubelet') }) },
        nodes: { w1: { ready: false } },
      },
      ['runtime-down'],
    ],
    ["a clock that differs from the masters'", { hosts: { w1: { facts: { clockAheadMs: 60_000 } } } }, ['clock']],
    [
      "no clock when only the operator's differs",
      {
        hosts: Object.fromEntries(['m1', 'm2', 'm3', 'w1'].map((name) => [name, { facts: { clockAheadMs: 60_000 } }])),
      },
      [],
    ],
    ['a member that lags', { stores: { m3: { appliedIndex: 1000 } } }, ['etcd-lagging']],
    ['a full etcd', { stores: NOSPACE }, ['etcd-full']],
    [
      'a corrupt member',
      { stores: { m1: { alarms: [{ alarm: 'CORRUPT', memberId: '387fd5a774f64812' }] } } },
      ['etcd-corrupt'],
    ],
    ['a dead host', { hosts: { w1: 'dead' } }, ['unreachable']],
    [
      "no worker's lack of a master's files",
      { hosts: { w1: sick('w1', { missingFiles: ['/etc/kubernetes/admin.conf'] }) } },
      [],
    ],
  ])('names %s', (_, scenario, codes) => expect(open(scenario).codes).toEqual(codes));

  it('warns of a disk, a quota and a login before they fail', () => {
    const hosts = { m1: sick('m1', { disks: [disk(90)], etcdQuotaBytes: 100 }) };
    expect(open({ hosts, stores: { m1: { bytes: 85 } }, password: 'new' }).warnings).toEqual([
      expect.stringContaining("is not the Clusterfile's"),
      expect.stringContaining('85% of its quota'),
      'On m1, /var is 90% full.',
    ]);
  });
});

describe('apply', () => {
  it('repairs what is stopped', () => {
    const { plan } = open({
      hosts: { w1: sick('w1', { kubelet: stopped('kubelet'), runtime: stopped('containerd') }) },
    });
    expect(plan.steps).toMatchObject([{ kind: 'repair-host', services: ['containerd', 'kubelet'] }]);
  });

  it('repairs a master without the API', () => {
    const m1 = { is: 'etcd-down', ...sick('m1', { kubelet: stopped('kubelet') }) };
    expect(kindsOf(open({ cluster: 'm1 w1', hosts: { m1 } }).plan)).toEqual(['repair-host m1']);
  });

  it('names what it cannot repair', () => {
    const { steps, warnings } = open({ hosts: { w1: sick('w1', { kubelet: failing('kubelet') }) } }).plan;
    expect([steps, warnings.map(formatText)]).toEqual([[], [expect.stringContaining('the kubelet keeps exiting')]]);
  });

  const withArgument = (name) => ({ is: { cluster: { etcd: { local: { extraArgs: [{ name, value: '1' }] } } } } });

  it("rolls out etcd's arguments, one member at a time", () => {
    const { steps } = open({ documents: withArgument('quota-backend-bytes') }).plan;
    expect(steps.map(({ kind, components, after }) => [kind, components, after])).toEqual([
      ...[[], [1], [2]].map((after) => ['reconfigure', ['etcd'], after]),
      ['upload-config', ['etcd'], [3]],
    ]);
  });

  it('refuses an argument that says which member it is', () => {
    expect(open({ documents: withArgument('initial-cluster') }).plan.blocked).toMatchObject([
      { code: 'fixed-setting' },
    ]);
  });

  it('only raises the quota of a full etcd', () => {
    const { plan } = open({ file: 'm1 m2 m3 w1 w2', documents: withArgument('quota-backend-bytes'), stores: NOSPACE });
    expect(kindsOf(plan)).toEqual(['reconfigure m1', 'reconfigure m2', 'reconfigure m3']);
  });
});

describe('etcd defrag', () => {
  it('takes the leader last, and then clears the alarm', () => {
    expect(kindsOf(planDefrag(open({ stores: NOSPACE }).input))).toEqual([
      ...['etcd-compact prod', 'etcd-defrag m2', 'etcd-defrag m3', 'etcd-defrag m1'],
      'etcd-clear-alarm prod',
    ]);
  });

  it('shows each member under its own name', () => {
    const headings = renderPlan(planDefrag(open({ cluster: 'm1 w1' }).input), new Chalk({ level: 0 }), 120).match(
      /^~ \S+/gm,
    );
    expect(headings).toEqual(['~ prod', '~ m1']);
  });

  it('needs no API', () => {
    const { input } = open({ stores: NOSPACE });
    const plan = planDefrag({ ...input, observed: { ...input.observed, api: undefined } });
    expect(kindsOf(plan)).toContain('etcd-clear-alarm prod');
  });

  it('states the outage when a member is down already', () => {
    expect(planDefrag(open({ hosts: { m3: 'dead' } }).input).outage).toBe(true);
  });
});

describe('node rebuild', () => {
  function rebuild(name, scenario = {}) {
    const address = addressOf(name);
    const request = { kind: 'hosts', hosts: [address], rejoin: [address], rebuild: true };
    const input = { ...open(scenario).input, request };
    return { ...planRebuild(input, address), ...recordRebuild(input, address) };
  }

  it("takes a master's dead member out first, and joins it again", () => {
    const kinds = kindsOf(rebuild('m3', { hosts: { m3: 'etcd-down' } })).filter((kind) => kind.endsWith('m3'));
    expect(kinds.map((kind) => kind.split(' ')[0])).toEqual([
      ...['etcd-snapshot', 'etcd-member-remove', 'cordon', 'drain', 'ssh-cleanup', 'delete-node', 'join'],
    ]);
  });

  it.each([
    ['a master that the quorum needs', 'm2', { hosts: { m3: 'dead' } }, 'would-lose-quorum'],
    ['the only master', 'm1', { cluster: 'm1 w1' }, 'only-master'],
    ['a dead host', 'w1', { hosts: { w1: 'dead' } }, 'unreachable'],
    ['a host that the file does not list', 'w1', { file: 'm1 m2 m3' }, 'bad-input'],
  ])('refuses %s', (_, name, scenario, code) => {
    expect(rebuild(name, scenario)).toMatchObject({ steps: [], blocked: [{ code }] });
  });

  it("keeps the operator's taints, and not those of Kubernetes's controllers", () => {
    const taints = ['gpu', 'node.kubernetes.io/not-ready'].map((key) => ({ key, effect: 'NoSchedule' }));
    expect(rebuild('w1', { nodes: { w1: { taints } } }).rebuilds).toMatchObject([
      { name: 'w1', taints: [{ key: 'gpu' }] },
    ]);
  });
});
