import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { parseObjects, renderManifest } from '../../src/addon/manifest.js';
import { remoteFilesOf } from '../../src/addon/source.js';
import { networkAddons } from '../../src/model/network.js';
import { hideValues } from '../../src/util/hide-values.js';
import { folderWith } from '../clusterfile/folder.js';

const serving = (text: string) => async () => ({ path: folderWith({ file: text })('file'), sha256: '', bytes: 0 });
const remote = {
  name: 'a',
  kind: 'manifest',
  namespace: 'default',
  source: { from: 'url', url: 'https://example.com/a' },
};
const object = (kind, name) => `{apiVersion: v1, kind: ${kind}, metadata: {name: ${name}}}`;

describe('a manifest', () => {
  it('puts Namespaces and CRDs first, and keeps the order of the rest', async () => {
    const list = `{kind: List, items: [${object('Pod', 'b')}, ${object('CustomResourceDefinition', 'c')}]}`;
    const objects = await renderManifest(
      remote,
      serving([object('Service', 'a'), '', list, object('Namespace', 'd')].join('\n---\n')),
    );
    expect(objects.map(({ metadata }) => metadata.name)).toEqual(['d', 'c', 'a', 'b']);
  });

  it('reads scalars as kubectl does', () => {
    const text = 'apiVersion: v1\nkind: A\nmetadata: {name: a}\nx: [0644, yes, off, "no", 12:30, e5, ., 2030-01-01, 0]';
    expect(parseObjects(text, 'a')[0].x).toEqual([420, true, false, 'no', '12:30', 'e5', '.', '2030-01-01', 0]);
  });

  it.each([
    ['# nothing', 'has no objects'],
    ['<html>', 'number 1 of https://example.com/a is not a mapping'],
    ['{apiVersion: v1, kind: Pod, metadata: {generateName: a}}', 'needs a valid metadata.name'],
    [object('Pod', '".."'), 'needs a valid metadata.name'],
    [`${object('Pod', 'a')}\n---\n${object('Pod', 'a')}`, 'has Pod a twice'],
    ['a: b\npassword: "hunter2', /^https:\S+ is not valid YAML at line 2\.$/],
  ])('refuses %j', (text, message) => expect(renderManifest(remote, serving(text))).rejects.toThrow(message));
});

describe('the Flannel preset', () => {
  const upstream = [
    { kind: 'ConfigMap', data: { 'net-conf.json': '{"Network": "10.244.0.0/16", "Backend": {"Type": "vxlan"}}' } },
    { kind: 'DaemonSet', spec: { template: { spec: { containers: [{ name: 'kube-flannel' }] } } } },
  ].map((each) => stringify({ apiVersion: 'v1', metadata: { name: 'a' }, ...each }));
  const render = (subnets, values = {}, text = upstream.join('---\n')) =>
    renderManifest(networkAddons({ name: 'flannel', values }, subnets)[0], serving(text));

  it("gets the pod subnet, the operator's values and the Node's address", async () => {
    const [map, daemonSet] = await render(['100.64.0.0/10'], { Backend: { MTU: 1400 } });
    expect(JSON.parse(map.data['net-conf.json'])).toEqual({
      Network: '100.64.0.0/10',
      Backend: { Type: 'vxlan', MTU: 1400 },
    });
    expect(JSON.stringify(daemonSet)).toMatch(/FLANNELD_IFACE.*status.hostIP/);
  });

  it('has no IPv4 network in an IPv6 cluster', async () => {
    const [map] = await render(['fd00::/48']);
    expect(JSON.parse(map.data['net-conf.json'])).toEqual({
      EnableIPv4: false,
      EnableIPv6: true,
      IPv6Network: 'fd00::/48',
      Backend: { Type: 'vxlan' },
    });
  });

  it('refuses a manifest that it cannot configure', () =>
    expect(render(['100.64.0.0/10'], {}, upstream[0])).rejects.toThrow('lacks'));
});

describe('a chart repository', () => {
  const digest = 'a'.repeat(64);
  const index = stringify({
    entries: {
      web: [
        { version: 'v1.2.3', digest, urls: ['files/web.tgz'] },
        { version: '2.0.0', urls: ['oci://example.com/web'] },
      ],
    },
  });
  const files = (chart, version, text = index) =>
    remoteFilesOf(
      { ...remote, source: { from: 'repo', repo: 'https://example.com/charts', chart, version } },
      serving(text),
    );

  it("gives the chart's URL and sum", async () => {
    expect(await files('web', '1.2.3')).toEqual([
      { url: 'https://example.com/charts/index.yaml' },
      { url: 'https://example.com/charts/files/web.tgz', sha256: digest },
    ]);
  });

  it('says what it has instead', async () => {
    await expect(files('wbe', '1.2.3')).rejects.toThrow('has no chart named wbe. It has web.');
    await expect(files('web', '1.2.4')).rejects.toThrow('It has v1.2.3 and 2.0.0.');
    await expect(files('web', '2.0.0')).rejects.toThrow('cannot download');
    await expect(files('web', '1.2.3', '<html>')).rejects.toThrow('is not the index');
  });
});

it('hides values in each spelling, and leaves short ones', () => {
  const text = `"pa\\"ssword" ${btoa('pa"ssword')} 123456 on port 80`;
  expect(hideValues(text, { a: [{ b: 'pa"ssword' }], pin: 123456, port: 80 })).toBe(
    '"[redacted]" [redacted] [redacted] on port 80',
  );
});
