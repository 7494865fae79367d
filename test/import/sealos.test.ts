import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse, stringify } from 'yaml';
import { generateClusterfile } from '../../src/clusterfile/edit/generate.js';
import { fileInMemory } from '../../src/image/file-tree.js';
import { outlineHosts } from '../../src/import/outline-hosts.js';
import { readSealosState } from '../../src/import/sealos.js';
import { addressOf, recordOf } from '../plan/scenario-hosts.js';
import { scratch } from '../state/fixtures.js';

const master = { ips: [addressOf('m1')], roles: ['master'] };
const worker = { ips: [addressOf('w1')], roles: ['node'] };

/** What sealos's own containerd image leaves on a host, in part. */
const rendered = {
  'etc/registry.yml':
    'domain: our.hub\nport: "5000"\nusername: "admin"\npassword: "s3: cret"\ndata: "/var/lib/registry"\n',
  'etc/config.toml': 'version = 2\nroot = "/data/containerd"\n  sandbox_image = "our.hub:5000/pause:3.9"\n',
  'images/shim/LvscareImageList': 'example.com/lvscare:v5\n',
  'scripts/init-cri.sh': '',
};

async function read(spec, mounts?, { files = undefined, local = [] } = {}) {
  const folder = scratch();
  const cluster = {
    apiVersion: 'apps.sealos.io/v1beta1',
    kind: 'Cluster',
    metadata: { name: 'default' },
    spec: { hosts: [master, worker], ...spec },
    status: { mounts },
  };
  writeFileSync(join(folder, 'Clusterfile'), stringify(cluster));
  const hints = await readSealosState(folder);
  const found = ['m1', 'w1'].map((name) => recordOf({ name, isMember: true, is: [] }, []));
  const tree = files && Object.entries(files).map(([path, text]) => fileInMemory(path, text as string, 0o755));
  const installed = await hints.installed(found, {
    runningVersion: 'v1.30.3',
    findLocal: async (reference) => local.find((info) => info.reference === reference),
    readRootfs: async () => tree && { address: addressOf('m1'), files: tree },
  });
  return { ...installed, file: generateClusterfile({ name: 'c', ...hints.outline, ...outlineHosts(found, hints) }) };
}

describe("sealos's state", () => {
  it('has the newest rootfs in effect after an upgrade, even without its mounts', async () => {
    const { fields, hosts } = await read({ image: ['hub:5000/k8s:v1.29.0', 'hub:5000/helm:v3', 'hub:5000/k8s:v1.30'] });
    expect(fields.images).toEqual({
      rootfs: { reference: 'hub:5000/k8s:v1.30', version: 'v1.30.3' },
      superseded: ['hub:5000/k8s:v1.29.0'],
      patches: [],
      applications: ['hub:5000/helm:v3'],
      digests: {},
      sealos: { name: 'default', references: ['hub:5000/k8s:v1.29.0', 'hub:5000/helm:v3', 'hub:5000/k8s:v1.30'] },
    });
    expect(hosts.map(({ uninstall }) => uninstall)).toEqual([undefined, undefined]);
  });

  it('has the registry on the host with that role, under the name in its env', async () => {
    const spec = { image: ['k8s:v1'], hosts: [master, { ...worker, roles: ['node', 'registry'] }] };
    const { fields } = await read(spec, [{ imageName: 'k8s:v1', type: 'rootfs', env: { registryDomain: 'our.hub' } }]);
    expect(fields.registry).toMatchObject({ address: addressOf('w1'), domain: 'our.hub' });
  });

  it("takes the hooks' env and the balancer from a host's files, where it has no mounts", async () => {
    const { fields, hosts } = await read({ image: ['k8s:v1'] }, undefined, { files: rendered });
    expect(fields.sealosMounts[0].env).toMatchObject({ registryPassword: 's3: cret', sandboxImage: 'pause:3.9' });
    expect(fields.registry.domain).toBe('our.hub');
    expect(fields.images.lvscare).toEqual({ image: 'example.com/lvscare:v5', vip: '10.103.97.2' });
    expect(hosts[1].uninstall).toMatch(/criData=\W*\/data\/containerd[^]*clean\.sh && bash clean-cri\.sh \$criData/);
  });

  it("does not have other hosts delete a folder that only the master's group names", async () => {
    const spec = { image: ['k8s:v1'], hosts: [{ ...master, env: ['criData=/data/containerd'] }, worker] };
    const { hosts } = await read(spec, undefined, { files: rendered });
    expect(hosts.map(({ uninstall }) => uninstall.includes('/data/containerd'))).toEqual([true, false]);
  });

  it('takes types and digests from images on this machine, and names those that are not here', async () => {
    const patch = { reference: 'patch:v1', type: 'patch', contentDigest: 'sha256:1', commands: [], entrypoint: [] };
    const spec = { image: ['k8s:v1', 'patch:v1'] };
    const { fields, warnings } = await read(spec, undefined, { files: rendered, local: [patch] });
    expect(fields.images).toMatchObject({ patches: ['patch:v1'], digests: { 'patch:v1': 'sha256:1' } });
    expect(warnings).toEqual([expect.stringMatching(/no copy of k8s:v1\. .* if m1 dies/)]);
  });

  it("gives the Clusterfile each group's own env and roles", async () => {
    const special = { ...worker, roles: ['node', 'registry', 'amd64'], env: ['criData=/data'] };
    const { spec } = parse((await read({ env: ['A=1'], hosts: [master, special] })).file);
    expect(spec.env).toEqual(['A=1']);
    expect(spec.hosts).toMatchObject([master, { roles: ['node', 'registry'], env: ['criData=/data'] }]);
    expect(spec.hosts[0].env).toBeUndefined();
  });
});

it('writes a login only as far as it is used and no default, and once if all hosts share it', () => {
  const login = { user: 'ops', port: 22, keyPath: '/no/such/id_rsa', password: 'secret' };
  const records = [login, { ...login, port: 2222 }].map((each, n) => ({
    address: `192.0.2.${n + 1}`,
    role: 'master',
    logins: [each],
  }));
  const { spec } = parse(generateClusterfile({ name: 'c', images: [], ...outlineHosts(records, { listed: [] }) }));
  expect(spec.ssh).toEqual({ user: 'ops' });
  expect(spec.hosts.map(({ ssh }) => ssh)).toEqual([undefined, { port: 2222 }]);
});
