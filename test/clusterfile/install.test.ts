import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { clusterOf, errorsOf, withDocument } from './samples.js';

const settings = (...lines: string[]) => withDocument('Settings', ...lines);

it('reads install, with or without the v of a version', () => {
  const text = settings(
    'install: {kubernetes: 1.34.3, versions: {runc: v1.4.0}, mirror: "https://files.example.com/", bundle: site.bundle}',
  );
  expect(clusterOf(text).settings.install).toEqual({
    kubernetes: 'v1.34.3',
    versions: { runc: '1.4.0' },
    mirror: 'https://files.example.com',
    bundle: '/site/site.bundle',
  });
});

it('leaves the keys out when the file does, so that a plan saved by 0.1.0 keeps its digest', () => {
  expect(Object.keys(clusterOf(settings('nodeSubnet: 192.0.2.0/24')).settings)).not.toContain('install');
});

it.each([
  ['no version', 'install: {mirror: "https://files.example.com"}', /install needs a version/],
  ['a minor version alone', 'install: {kubernetes: 1.34}', /must be a version/],
  ['a version that is too old', 'install: {kubernetes: v1.20.0}', /1\.27 and later/],
  ['containerd 1', 'install: {kubernetes: v1.34.3, versions: {containerd: 1.7.28}}', /containerd 2\.0 and later/],
  ['a login in the mirror', 'install: {kubernetes: v1.34.3, mirror: "https://a:b@example.com"}', /no login/],
  [
    'two versions',
    'install: {kubernetes: v1.34.3}\n---\nkind: ClusterConfiguration\nkubernetesVersion: v1.33.4',
    /kubernetesVersion is v1\.33\.4/,
  ],
  ['a path as a registry', 'registries: {../x: {mirrors: "https://example.com"}}', /must be a registry's host/],
  ['a mirror with no scheme', 'registries: {docker.io: {mirrors: cache.example.com}}', /http or https URL/],
  ['an empty registry', 'registries: {docker.io: {}}', /needs mirrors or a ca/],
  ['a CA that is not there', 'registries: {docker.io: {ca: ca.pem}}', /\/site\/ca\.pem cannot be read/],
])('refuses %s', (_, line, message) => expect(errorsOf(settings(line))).toEqual([expect.stringMatching(message)]));

it('takes only the certificates from a CA file, as Windows saves it', () => {
  const folder = mkdtempSync(join(tmpdir(), 'muster-ca-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const pem = (kind: string) => `-----BEGIN ${kind}-----\nQUJD\n-----END ${kind}-----\n`;
  writeFileSync(join(folder, 'ca.pem'), `\ufeff${pem('PRIVATE KEY')}${pem('CERTIFICATE')}`.replaceAll('\n', '\r\n'));
  const { registries } = clusterOf(settings(`registries: {example.com: {ca: ${folder}/ca.pem}}`)).settings;
  expect(registries).toEqual({ 'example.com': { mirrors: [], ca: pem('CERTIFICATE') } });
});
