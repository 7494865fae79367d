import { mkdirSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { readLocalFiles } from '../../src/addon/local-files.js';
import { readSource } from '../../src/addon/source.js';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { folderWith } from './folder.js';

const HEAD = `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec: { hosts: [{ ips: [192.0.2.1], roles: [master] }] }
---
apiVersion: muster/v1
kind: Settings
`;
const read = (text: string, at = folderWith({ 'a.yaml': 'x: 1', 'Chart.yaml': 'name: a' })) =>
  parseClusterfile(HEAD + text, at('Clusterfile')).cluster.settings;

describe('network and addons', () => {
  it('takes a network by its name alone, and none as absent', () => {
    expect(read('network: flannel').network).toEqual({ name: 'flannel' });
    expect(read('network: {name: cilium, version: v1.19.6}').network).toEqual({ name: 'cilium', version: '1.19.6' });
    expect(JSON.stringify(read('network: none'))).toBe(JSON.stringify(read('')));
  });

  it('keeps nulls and empty texts in values, and reads them from a file', () => {
    const { addons } = read(
      'addons: [{name: a, chart: ., values: {a: null, b: "", c: "1", d: [1]}}, {name: b, chart: ., values: a.yaml}]',
    );
    expect(addons.map(({ values }) => values)).toEqual([{ a: null, b: '', c: '1', d: [1] }, { x: 1 }]);
  });

  it.each([
    ['network: flanel', 'Did you mean'],
    ['network: {version: 1.2.3}', 'network needs a name'],
    ['network: {name: none, version: 1.2.3}', 'takes no other key'],
    ['addons: [{manifest: a.yaml}]', 'needs a name'],
    ['addons: [{name: A_b, manifest: a.yaml}]', 'lower-case letters'],
    ['addons: [{name: a}]', 'either a manifest or a chart'],
    ['addons: [{name: a, manifest: b.yaml}]', 'does not exist'],
    ['addons: [{name: a, manifest: .}]', 'Name it with "chart"'],
    ['addons: [{name: a, chart: a.yaml}]', 'neither a folder nor a .tgz'],
    ['addons: [{name: a, manifest: a.yaml, values: {b: 1}}]', 'values is for a chart'],
    ['addons: [{name: a, manifest: "https://example.com/a"}]', 'needs sha256'],
    ['addons: [{name: a, chart: "oci://example.com/a"}]', 'an http or https URL'],
    ['addons: [{name: a, chart: a, repo: "https://example.com", version: ^1}]', 'an exact version'],
    ['addons: [{name: a, chart: ., version: 1.0.0}]', 'version is for a chart from a repo'],
    ['addons: [{name: a, chart: ., values: [1]}]', 'values must be one mapping'],
    ['addons: [{name: a, chart: .}, {name: a, chart: .}]', 'Two add-ons are named a'],
    ['network: calico\naddons: [{name: calico-crds, chart: .}]', 'The network already has'],
    ['install: {kubernetes: v1.34.3, versions: {helm: 3.19.0}}', 'Helm 4.0 and later'],
  ])('refuses %s', (text, message) => expect(() => read(text)).toThrow(message));

  it('does not use a file that has changed since it was read', async () => {
    const at = folderWith({ 'a.yaml': 'x: 1' });
    const [addon] = read('addons: [{name: a, manifest: a.yaml}]', at).addons;
    writeFileSync(at('a.yaml'), 'x: 2');
    await expect(readSource(addon, undefined)).rejects.toThrow('has changed since the plan was made');
  });

  it('leaves out of a chart what .helmignore names', () => {
    const at = folderWith({ 'Chart.yaml': '', '.helmignore': '# no\n*.sw[op]\nci/\n/top', 'a.swp': '', top: '' });
    for (const folder of ['ci', 'files']) mkdirSync(at(folder));
    for (const file of ['ci/a', 'files/ci', 'files/top', 'files/b.swo']) writeFileSync(at(file), '');
    expect([...readLocalFiles('chart', at('')).keys()]).toEqual(['.helmignore', 'Chart.yaml', 'files/ci', 'files/top']);
  });
});
