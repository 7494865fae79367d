import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { findLastError } from '../../../src/host/last-error.js';
import { CONTROL_PLANE_PARTS } from '../../../src/model/rollout.js';
import { planApply } from '../../../src/plan/apply.js';
import { planRenewal } from '../../../src/plan/rollout/certificates.js';
import { describeChange, hideSecrets, listChanges } from '../../../src/plan/rollout/config-diff.js';
import { flags } from '../../e2e/rollout/rollouts.js';
import { addressOf } from '../scenario-hosts.js';
import { readScenario } from '../scenario.js';

const documents = (some = {}) => ({ cluster: {}, kubelet: {}, kubeProxy: {}, ...some });
const withFlags = (values, more = {}) => documents({ cluster: { apiServer: { ...flags(values), ...more } } });
const PKI = { name: 'k8s-certs', hostPath: '/etc/kubernetes/pki', mountPath: '/etc/kubernetes/pki' };
const TTL = withFlags({ 'event-ttl': '2h' });

/** Three masters and three workers. `down` names a part that does not serve, and `hosts` adds to their records. */
function situationOf({
  file = documents(),
  stored = {},
  desired = {},
  observed = {},
  hosts = {},
  down = {},
  missing = [],
}) {
  const given = readScenario(join(import.meta.dirname, 'plans/healthy.yaml')).input;
  const members = [...given.record.hosts.values()].map((host) => ({ ...host, ...hosts[host.name] }));
  const partsOf = ({ role, name }) =>
    [...(role === 'master' ? CONTROL_PLANE_PARTS : []), 'kubelet'].map((part) => ({
      part,
      serving: down[name] !== part,
      restarts: 0,
      mounts: [PKI],
    }));
  const rollout = new Map(members.map((host) => [host.address, { parts: partsOf(host), missing }]));
  return {
    ...given,
    desired: { ...given.desired, userKubeadm: { init: {}, join: {}, ...file }, ...desired },
    record: {
      ...given.record,
      documents: documents(),
      ...stored,
      hosts: new Map(members.map((host) => [host.address, host])),
    },
    observed: { ...given.observed, rollout, ...observed },
  } as never;
}

const plan = (scene) => planApply(situationOf(scene));
const outline = ({ steps }) => steps.map(({ kind, name }) => (kind === 'reconfigure' ? name : kind)).join(' ');

describe('the difference between two configurations', () => {
  const lines = (before, after) => listChanges(before, after).map(describeChange);

  it('goes down to single flags and keys, whatever their order', () => {
    const before = { ...withFlags({ v: '2', profiling: 'false', 'event-ttl': '1h' }), kubelet: { maxPods: 110 } };
    const after = { ...withFlags({ 'event-ttl': '2h', v: '2' }), kubelet: { evictionHard: {}, maxPods: 110 } };
    expect(lines(before, after)).toEqual([
      'apiServer.extraArgs.event-ttl: 1h → 2h',
      'apiServer.extraArgs.profiling: false → (not set)',
      'kubelet evictionHard: (not set) → {}',
    ]);
  });

  it('hides secrets, also in a quoted error, and shows the paths of files', () => {
    const values = {
      'oidc-client-secret': 'hunter2',
      'token-auth-file': '/t.csv',
      url: 'https://me:hunter3@example.test',
    };
    const after = withFlags(values, { extraEnvs: [{ name: 'PROXY', value: 'hunter4' }] });
    const shown = JSON.stringify(listChanges(documents(), after));
    expect(shown).not.toContain('hunter');
    expect(shown).toContain('/t.csv');
    expect(hideSecrets('invalid argument "hunter2"', after)).toBe('invalid argument "(hidden)"');
  });
});

describe('the plan of a new configuration', () => {
  it('takes one master after the other, and stores it last', () => {
    const found = plan({ file: TTL });
    expect(outline(found)).toBe('m1 m2 m3 upload-config');
    expect(found.steps.map(({ after }) => after)).toEqual([[], [1], [2], [3]]);
    expect(found.steps[0]).toMatchObject({ changes: [{ key: 'apiServer.extraArgs.event-ttl', to: '2h' }] });
  });

  it('resumes with the same file, and goes back with the old one', () => {
    const half = {
      stored: { pendingDocuments: TTL },
      hosts: { m1: { outdated: ['control-plane'], updated: ['control-plane'] } },
    };
    expect(outline(plan({ ...half, file: TTL }))).toBe('m2 m3 upload-config');
    expect(outline(plan(half))).toBe('m1 upload-config');
    expect(plan(half).steps[0].notes).toEqual(['apiServer.extraArgs.event-ttl: 2h → (not set)']);
  });

  it('starts at the broken master where the fatal setting was stored, with or without an API', () => {
    const outdated = { outdated: ['control-plane'] };
    const broken = {
      stored: { documents: TTL },
      hosts: { m2: outdated, m3: outdated },
      down: { m2: 'kube-apiserver' },
    };
    for (const observed of [{}, { api: undefined, error: 'No master answers.' }]) {
      expect(outline(plan({ ...broken, observed }))).toBe('m2 m3 m1 upload-config');
      expect(plan({ ...broken, observed }).blocked).toEqual([]);
    }
  });

  it('does not take a dead etcd for a fault of the configuration', () => {
    const found = plan({ file: TTL, down: { m1: 'etcd' }, observed: { api: undefined, etcd: undefined } });
    expect(found.steps).toEqual([]);
    expect(found.blocked[0].code).toBe('no-control-plane');
  });

  it('leaves a worker whose kubelet is down for the end', () => {
    const found = plan({ file: documents({ kubelet: { maxPods: 7 } }), down: { w1: 'kubelet' } });
    expect(outline(found)).toBe('m1 m2 m3 w2 w3 upload-config w1');
  });

  it.each([
    ['file-not-mounted', {}, []],
    [
      'missing-file',
      { extraVolumes: [{ name: 'a', hostPath: '/srv/audit/', mountPath: '/audit' }] },
      ['/srv/audit/policy.yaml'],
    ],
  ])('refuses with %s', (code, volumes, missing) => {
    const found = plan({ file: withFlags({ 'audit-policy-file': '/audit/policy.yaml' }, volumes), missing });
    expect(found).toMatchObject({ steps: [], blocked: [{ code }, { code }, { code }] });
  });

  it.each([{ apiPort: 8443 }])('refuses the edit %j', (desired) => {
    expect(plan({ file: TTL, desired })).toMatchObject({ steps: [], blocked: [{ code: 'fixed-setting' }] });
  });

  it('only warns of an endpoint that the file last applied had already', () => {
    const desired = { controlPlaneEndpoint: 'api.example.test:6443' };
    const applied = (situationOf({ desired }) as { desired: object }).desired;
    const found = plan({ desired, stored: { applied } });
    expect(found).toMatchObject({ steps: [], blocked: [], warnings: [expect.stringContaining('has no effect')] });
  });
});

describe('the plan of a renewal', () => {
  const renewal = (down) => planRenewal(situationOf({ down, observed: { api: undefined, etcd: undefined } }));

  it('states no outage while every member serves', () => {
    expect(renewal({}).outage).toBeUndefined();
  });

  it('starts with a master whose etcd is down, and says that the others cost the quorum', () => {
    const found = renewal({ m3: 'etcd' });
    expect(found.steps.map(({ host }) => host)).toEqual(['m3', 'm1', 'm2'].map(addressOf));
    expect(found).toMatchObject({ outage: true, warnings: [expect.stringMatching(/m1 and m2.*2\/3.*no quorum/)] });
  });
});

it("quotes a program's reason for stopping, and not what follows it", () => {
  const log = 'E1225 10:00:00.1 1 a.go:1] noise\nError: unknown flag: --x\nUsage:\n  --help\n';
  expect(findLastError(log)).toBe('Error: unknown flag: --x');
  expect(findLastError('{"level":"info","msg":"finished scheduled compaction"}')).toBe('');
});
