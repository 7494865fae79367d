import { expect, it } from 'vitest';
import { listWrittenFiles } from '../../../src/ui/files.js';
import { flags } from '../../e2e/rollout/rollouts.js';
import { addressOf } from '../scenario-hosts.js';
import { scenarioOf } from '../scenario.js';

const path = '/etc/kubernetes/pki/audit.yaml';
const FILE = {
  path,
  content: btoa('text'),
  sha256: 'sum',
  mode: 0o644,
  owner: 'root:0',
  roles: ['master'],
  restart: [],
};
const FOUND = { sha256: 'sum', mode: 0o644, user: ['root', '0'], group: ['root', '0'] };
const PLACED = { path, restart: [], found: FOUND };
const cluster = { apiServer: flags({ 'audit-policy-file': path }) };

function plan(files: object[], facts = {}, { settings = {}, observed = {}, ...more } = {}) {
  const scenario = { cluster: 'm1', hosts: { m1: { facts } }, settings: { ...settings, more: { files } }, ...more };
  const { input, plan: planFor } = scenarioOf(scenario);
  return { input, ...planFor({ ...input, observed: { ...input.observed, ...observed } }) };
}

it.each([
  [{}, undefined],
  [{ sha256: 'edited' }, 'content'],
  [{ mode: 0o600 }, 'permissions'],
  [{ group: ['adm', '4'] }, 'permissions'],
])('finds that a file with %o differs in: %s', (found, change) => {
  const { steps } = plan([FILE], { files: [{ ...PLACED, found: { ...FOUND, ...found } }] });
  expect(steps).toMatchObject(change ? [{ kind: 'place-files', files: [{ path, change }] }] : []);
});

it('restarts nothing when only what a file restarts has changed', () => {
  const { steps, outage } = plan([{ ...FILE, restart: ['kube-apiserver'] }], { files: [PLACED] });
  expect(steps).toMatchObject([{ kind: 'place-files' }]);
  expect(outage).toBeUndefined();
});

it("finishes a change that the host's timer would otherwise take back", () => {
  expect(plan([FILE], { files: [PLACED], unconfirmedRestarts: ['kube-apiserver'] })).toMatchObject({
    steps: [{ kind: 'reconfigure', files: [], restarts: ['kube-apiserver'] }],
    outage: true,
  });
});

it('writes a file in one step with the flag that needs it', () => {
  const mounts = [{ name: 'pki', hostPath: '/etc/kubernetes/pki', mountPath: '/etc/kubernetes/pki' }];
  const parts = [{ part: 'kube-apiserver', serving: true, restarts: 0, mounts }];
  const more = {
    documents: { is: { cluster } },
    observed: { rollout: new Map([[addressOf('m1'), { parts, missing: [path] }]]) },
  };
  expect(plan([], {}, more).blocked).toMatchObject([{ code: 'missing-file' }]);
  expect(plan([FILE], {}, more).steps).toMatchObject([
    { kind: 'reconfigure', components: ['control-plane'], files: [{ path, change: 'add' }] },
    { kind: 'upload-config' },
  ]);
});

it.each([[[]], [['kube-apiserver']]])('does not delete a file that a flag still names, with restart %j', (restart) => {
  const settings = { kubeadm: { init: {}, join: {}, kubelet: {}, cluster } };
  const withFile = (more = {}) => plan([], { files: [{ ...PLACED, restart, ...more }] }, { settings });
  expect(withFile()).toMatchObject({ steps: [], blocked: [{ code: 'missing-file' }] });
  expect(withFile({ hasOriginal: true }).blocked).toEqual([]);
});

it('takes nothing from a host whose removal is blocked', () => {
  const nodes = { m1: { labels: { tier: 'fast' }, owned: { labels: ['tier'], taints: [] } } };
  const { steps, blocked } = plan([], { files: [PLACED], groupKubelet: { maxPods: 5 } }, { file: 'm1:node', nodes });
  expect(blocked).not.toEqual([]);
  expect(steps).toEqual([]);
});

it('has no content in the plan, and shows on request only what is text and not secret', () => {
  const { input, ...made } = plan([
    FILE,
    { ...FILE, path: '/secret', secret: true },
    { ...FILE, path: '/binary', content: btoa('\0\xff') },
  ]);
  expect(JSON.stringify(made)).not.toMatch(new RegExp(`text|"sum"|${FILE.content}`));
  expect(listWrittenFiles(made, input.desired, input.record)).toEqual([
    { path, mode: '0644', hosts: ['m1'], content: 'text' },
    { path: '/secret', mode: '0644', hosts: ['m1'], withheld: 'secret' },
    { path: '/binary', mode: '0644', hosts: ['m1'], withheld: 'binary' },
  ]);
});
