import { describe, expect, it } from 'vitest';
import { programsFor, releaseFile } from '../../../src/model/release.js';
import { scenarioOf } from '../scenario.js';

const STOCK = { kubeadm: undefined, kubelet: undefined, criSocket: undefined, commands: ['tar', 'gzip'] };
const OURS = { facts: { marks: { kubeadm: '1.34.3', kubelet: '1.34.3', containerd: '2.3.4' } } };

function planOf({ install = {}, more = {}, ...scenario }) {
  const settings = { more: { install: { kubernetes: 'v1.34.3', ...install }, ...more } };
  const { input, plan } = scenarioOf({ cluster: 'm1', ...scenario, settings });
  const { steps, blocked, warnings } = plan(input);
  const stepsOf = (kind) => steps.filter((step) => step.kind === kind);
  return { steps, stepsOf, warnings, blocked, codes: blocked.map(({ code }) => code) };
}

const joining = (joinFacts, scenario = {}, facts = {}) =>
  planOf({ file: 'm1 w1', hosts: { w1: { joinFacts: { ...STOCK, ...joinFacts }, facts } }, ...scenario });
const programsOf = (plan) =>
  plan.stepsOf('install-release')[0].programs.map(({ name, version }) => `${name} ${version}`);

describe('a joining host', () => {
  it('gets everything when it has nothing', () => {
    const plan = joining({});
    expect(programsOf(plan)).toEqual([
      ...['containerd 2.3.4', 'runc 1.4.3', 'cni-plugins 1.9.1'],
      ...['kubeadm 1.34.3', 'kubelet 1.34.3', 'kubectl 1.34.3'],
    ]);
    expect(plan.stepsOf('install-release')[0].packages).toEqual(['iptables']);
  });

  it('gets crictl and more packages for an old kubeadm', () => {
    const plan = joining({}, { version: 'v1.30.3', install: { kubernetes: 'v1.30.3' } });
    expect(programsOf(plan)).toContain('crictl 1.36.0');
    expect(plan.stepsOf('install-release')[0].packages).toEqual(['iptables', 'ethtool', 'conntrack', 'socat']);
  });

  it("keeps somebody else's running runtime", () => {
    const plan = joining({ criSocket: 'unix:///run/crio/crio.sock' });
    expect(programsOf(plan)).toEqual(['cni-plugins 1.9.1', 'kubeadm 1.34.3', 'kubelet 1.34.3', 'kubectl 1.34.3']);
  });

  it.each([
    ['a runtime that is installed and does not run', { commands: ['containerd'] }, {}, 'no-runtime'],
    ['a kubeadm of another minor version', { kubeadm: 'v1.31.0', kubelet: 'v1.31.0' }, {}, 'version'],
    ['a kubelet without its kubeadm', { kubelet: 'v1.34.3' }, {}, 'not-prepared'],
    ['another architecture', {}, { architecture: 'riscv64' }, 'unsupported-architecture'],
  ])('is refused with %s', (_, joinFacts, facts, code) => {
    expect(joining(joinFacts, {}, facts)).toMatchObject({ steps: [], codes: [code] });
  });

  it('resumes an installation of ours that was cut short', () => {
    const plan = joining({ commands: ['containerd'] }, {}, { marks: { containerd: 'unfinished' } });
    expect(programsOf(plan)).toContain('containerd 2.3.4');
  });

  it("gets the cluster's version while an upgrade is pending", () => {
    const hosts = { m1: OURS, w1: { joinFacts: STOCK } };
    const plan = planOf({ file: 'm1 w1', hosts, install: { kubernetes: 'v1.35.0' } });
    expect(programsOf(plan)).toContain('kubelet 1.34.3');
  });
});

describe('the hosts of one plan', () => {
  const turnsOf = (cluster) => {
    const hosts = { w1: { joinFacts: STOCK }, w2: { joinFacts: STOCK }, ...(!cluster && { m1: { joinFacts: STOCK } }) };
    const { steps, stepsOf } = planOf({ cluster, file: 'w1 m1 w2', hosts });
    return stepsOf('install-release').map(({ name, after, turnAfter }) => [name, after, steps[turnAfter - 1]?.name]);
  };

  it('get their files side by side, and install after the first master of a new cluster', () => {
    expect(turnsOf('')).toEqual([
      ['m1', [], undefined],
      ['w1', [], 'm1'],
      ['w2', [], 'm1'],
    ]);
  });

  it("install and pull in the order in which a new cluster needs them, and no worker's own runtime pulls", () => {
    const hosts = Object.fromEntries(['m1', 'm2', 'm3', 'w1'].map((name) => [name, { joinFacts: STOCK }]));
    const { steps, stepsOf } = planOf({ cluster: '', file: 'w1 w2 m1 m2 m3', hosts });
    const turns = (kind) => stepsOf(kind).map(({ name, turnAfter }) => `${name} ${steps[turnAfter - 1]?.name ?? '-'}`);
    expect(turns('install-release')).toEqual(['m1 -', 'm2 m1', 'm3 m2', 'w1 m2', 'w2 m2']);
    expect(turns('pre-pull')).toEqual(['m2 -', 'm3 -', 'w1 m2']);
  });

  it('take no turns in a cluster that exists', () => {
    expect(turnsOf('m1')).toEqual([
      ['w1', [], undefined],
      ['w2', [], undefined],
    ]);
  });
});

describe('a new install.kubernetes', () => {
  const upgrade = { install: { kubernetes: 'v1.35.0' }, nodes: { m1: { kubeletVersion: 'v1.34.3' } } };

  it('is an upgrade with no installCommand', () => {
    const { stepsOf, codes } = planOf({ ...upgrade, hosts: { m1: OURS } });
    expect(codes).toEqual([]);
    expect(stepsOf('upgrade-kubelet')).toMatchObject([{ version: 'v1.35.0', uploaded: true }]);
    expect(stepsOf('upload-release')).toHaveLength(1);
  });

  it('never replaces a kubelet that somebody else installed', () => {
    expect(planOf(upgrade)).toMatchObject({ steps: [], codes: ['no-install-command'] });
  });
});

it('warns that a new runtime version counts only for new hosts', () => {
  const { warnings } = planOf({ hosts: { m1: OURS }, install: { versions: { containerd: '2.4.0' } } });
  expect(warnings).toContainEqual(expect.stringContaining('containerd 2.4.0 counts only for hosts that join'));
});

describe('registries', () => {
  const registries = { 'docker.io': { mirrors: ['https://cache.example.com'] } };
  const has = { m1: { facts: { marks: { registries: JSON.stringify(registries) } } } };

  it.each([
    ['are written where they are missing', { more: { registries } }, 1],
    ['are left alone where they are intact', { more: { registries }, hosts: has }, 0],
    ['are taken away when they leave the file', { hosts: has }, 1],
  ])('%s', (_, scenario, count) => expect(planOf(scenario).stepsOf('configure-registries')).toHaveLength(count));
});

describe('a bundle', () => {
  const urls = programsFor('v1.34.3', { kubernetes: '' }).map((program) => releaseFile(program, 'amd64').url);
  const image = (name, fields = {}) => ({ name, architecture: 'amd64', sha256: name.padEnd(64, '0'), ...fields });
  const contents = {
    files: Object.fromEntries(urls.map((url) => [url, 'sum'])),
    images: [image('pause'), image('etcd', { mastersOnly: true })],
  };
  const imported = (plan) => plan.stepsOf('import-images').map(({ name, images }) => [name, images.length]);
  const problem = { code: 'bad-bundle', message: 'It is not there.', next: '' };

  it('gives each host the images of its role that it lacks', () => {
    const hosts = { m1: { facts: { marks: { images: 'pause0000000' } } }, w1: { joinFacts: STOCK } };
    expect(imported(planOf({ file: 'm1 w1', hosts, bundle: { contents } }))).toEqual([
      ['m1', 1],
      ['w1', 1],
    ]);
  });

  it.each([
    ['cannot be read', { problem }, {}, 'bad-bundle'],
    ['lacks its architecture', { contents }, { architecture: 'arm64' }, 'not-in-bundle'],
    ['lacks its programs', { contents: { ...contents, files: {} } }, {}, 'not-in-bundle'],
  ])('blocks a join when it %s', (_, bundle, facts, code) => {
    expect(joining({}, { bundle }, facts).codes).toEqual([code]);
  });

  it('is not needed to remove a host', () => {
    const { stepsOf, codes } = planOf({ cluster: 'm1 w1 w2', file: 'm1 w1', bundle: { problem } });
    expect([codes, stepsOf('ssh-cleanup').length]).toEqual([[], 1]);
  });
});
