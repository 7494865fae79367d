import { describe, expect, it } from 'vitest';
import { withHostsAdded } from '../../src/clusterfile/edit/add-hosts.js';
import { withHostReplaced } from '../../src/clusterfile/edit/remove-hosts.js';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { watchDigest } from '../../src/session/last-apply.js';
import { folderWith } from './folder.js';

const FILES = {
  'audit.yaml': '\ufeffrules: []\r\n',
  'tls.key': '-----BEGIN PRIVATE KEY-----',
  'run.sh': '#!/bin/sh\r\n',
};

const textWith = (group = '', settings = '') => `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec:
  hosts:
    - { ips: [192.0.2.11], roles: [master] }
    - { ips: [192.0.2.21], roles: [node, gpu], ${group} }
---
apiVersion: muster/v1
kind: Settings
${settings}`;
const parse = (text: string) => parseClusterfile(text, folderWith(FILES)('Clusterfile'));
const withFiles = (files: string) => parse(textWith('', `files: [${files}]`));

describe('a group', () => {
  it('has labels as they are written, taints, and typed kubelet settings', () => {
    const group = `labels: { node-role.kubernetes.io/gpu: , version: 1.10, fast: yes },
      taints: ["gpu=true:NoSchedule", "slow:NoExecute"], kubelet: { maxpods: "200" }`;
    const [master, worker] = parse(textWith(group)).cluster.hosts;
    expect(worker.labels).toEqual({ 'node-role.kubernetes.io/gpu': '', version: '1.10', fast: 'yes' });
    expect(worker.taints).toEqual([
      { key: 'gpu', value: 'true', effect: 'NoSchedule' },
      { key: 'slow', effect: 'NoExecute' },
    ]);
    expect(worker.kubelet).toEqual({ maxPods: 200 });
    expect(Object.keys(master)).toEqual(['address', 'role', 'roles', 'login', 'env']);
  });

  it.each([
    ['labels: { "a b": c }', "label's key"],
    ['labels: { Example.com/a: c }', "label's key"],
    ['labels: { a: "b c" }', 'value of the label a'],
    ['labels: { kubernetes.io/hostname: other }', 'sets the label'],
    ['labels: [a=b]', 'must be a mapping'],
    ['taints: [gpu=true]', 'KEY=VALUE:EFFECT'],
    ['taints: ["a=1:NoSchedule", "a=2:NoSchedule"]', 'listed twice'],
    ['taints: ["node.kubernetes.io/unschedulable:NoSchedule"]', 'sets and lifts'],
    ['kubelet: { maxPods: many }', 'whole number'],
    ['kubelet: { cgroupDriver: cgroupfs }', 'the same on every host'],
  ])('refuses %s', (group, message) => expect(() => parse(textWith(group))).toThrow(message));

  it('passes them to a replacement, and not to a host that is added', () => {
    const text = textWith('labels: { tier: fast }');
    const labelsOfLast = (edited: string) => parse(edited).cluster.hosts.at(-1).labels;
    expect(labelsOfLast(withHostReplaced(text, '/Clusterfile', '192.0.2.21', '192.0.2.22'))).toEqual({ tier: 'fast' });
    expect(labelsOfLast(withHostsAdded(text, '/Clusterfile', 'node', ['192.0.2.22']))).toBeUndefined();
  });
});

describe('files', () => {
  it('keep their bytes', () => {
    const [file] = withFiles('{ path: /etc/audit.yaml, from: audit.yaml, restart: containerd }').cluster.settings.files;
    expect(Buffer.from(file.content, 'base64').toString()).toBe(FILES['audit.yaml']);
    expect(file).toMatchObject({ roles: ['master', 'node'], owner: 'root:root', restart: ['containerd', 'kubelet'] });
  });

  it.each([
    ['content: ""', 0o644, false],
    ['content: a, mode: 0640', 0o640, true],
    ['content: a, mode: 600, secret: false', 0o600, false],
    ['content: a, secret: true', 0o600, true],
    ['from: tls.key, secret: false', 0o600, true],
  ])('take their mode and secrecy from %s', (keys, mode, secret) => {
    expect(withFiles(`{ path: /a, ${keys} }`).cluster.settings.files).toMatchObject([{ mode, secret }]);
  });

  it.each([
    ['{ content: a }', 'needs "path"'],
    ['{ path: /a }', 'needs either'],
    ['{ path: /a, content: a, from: audit.yaml }', 'needs either'],
    ['{ path: /a, from: gone }', 'no such file'],
    ['{ path: /a, from: . }', 'not a file'],
    ['{ path: /etc/../a, content: a }', 'absolute path'],
    ['{ path: /etc/kubernetes/manifests/etcd.yaml, content: a }', 'belongs to kubeadm'],
    ['{ path: /etc/kubernetes/pki/muster-encryption.yaml, content: a }', 'belongs to muster'],
    ['{ path: /a, content: a, mode: 0688 }', 'octal'],
    ['{ path: /a, content: a, roles: [] }', 'no host would get'],
    ['{ path: /a, content: a, restart: apiserver }', 'kube-apiserver'],
    ['{ path: /a, content: a, restart: etcd, roles: [gpu] }', 'Only masters run etcd'],
    ['{ path: /a, content: a, roles: [node] }, { path: /a, content: b, roles: [gpu] }', 'some of the same hosts'],
  ])('refuse %s', (files, message) => expect(() => withFiles(files)).toThrow(message));

  it.each([
    ['{ path: /a, content: a, roles: [worker] }', [expect.stringContaining('node')]],
    ['{ path: /a, from: run.sh }', [expect.stringContaining("Windows's line endings")]],
    ['{ path: /a, content: a, roles: [master] }, { path: /a, content: b, roles: [gpu] }', []],
  ])('warn as they should of %s', (files, warnings) => expect(withFiles(files).warnings).toEqual(warnings));
});

it("refuses encryptSecrets beside the user's own configuration", () => {
  const settings = `encryptSecrets: true
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer: { extraArgs: [{ name: encryption-provider-config, value: /own.yaml }] }`;
  expect(() => parse(textWith('', settings))).toThrow('Keep one of the two');
});

it('tells a watch that a spare would now get something else', () => {
  const texts = [textWith(), textWith('labels: { a: b }'), textWith('', 'files: [{ path: /a, content: a }]')];
  expect(new Set(texts.map((text) => watchDigest(parse(text).cluster, 'lineage'))).size).toBe(3);
});
