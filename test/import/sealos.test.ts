import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { readSealosState } from '../../src/import/sealos.js';
import { addressOf, recordOf } from '../plan/scenario-hosts.js';
import { scratch } from '../state/fixtures.js';

const master = { ips: [addressOf('m1')], roles: ['master'] };
const worker = { ips: [addressOf('w1')], roles: ['node'] };

async function read(spec, mounts?) {
  const folder = scratch();
  const cluster = {
    apiVersion: 'apps.sealos.io/v1beta1',
    kind: 'Cluster',
    metadata: { name: 'default' },
    spec: { hosts: [master, worker], ...spec },
    status: { mounts },
  };
  writeFileSync(join(folder, 'Clusterfile'), stringify(cluster));
  const { installed, warnings } = await readSealosState(folder);
  const found = ['m1', 'w1'].map((name) => recordOf({ name, isMember: true, is: [] }, []));
  return { ...installed(found, 'v1.30.3'), warnings };
}

describe("sealos's state", () => {
  it('has the newest rootfs in effect after an upgrade, even without its mounts', async () => {
    const { fields, hosts } = await read({ image: ['hub:5000/k8s:v1.29.0', 'hub:5000/helm:v3', 'hub:5000/k8s:v1.30'] });
    expect(fields.images).toEqual({
      rootfs: { reference: 'hub:5000/k8s:v1.30', version: 'v1.30.3' },
      superseded: ['hub:5000/k8s:v1.29.0'],
      patches: [],
      applications: ['hub:5000/helm:v3'],
      sealos: { name: 'default', references: ['hub:5000/k8s:v1.29.0', 'hub:5000/helm:v3', 'hub:5000/k8s:v1.30'] },
    });
    expect(hosts.map(({ uninstall }) => uninstall)).toEqual([undefined, undefined]);
  });

  it('has the registry on the host with that role, under the name in its env', async () => {
    const spec = { image: ['k8s:v1'], hosts: [master, { ...worker, roles: ['node', 'registry'] }] };
    const { fields } = await read(spec, [{ imageName: 'k8s:v1', type: 'rootfs', env: { registryDomain: 'our.hub' } }]);
    expect(fields.registry).toMatchObject({ address: addressOf('w1'), domain: 'our.hub' });
  });

  it('is reported to lose the env of a host group, and not that of the spec', async () => {
    const { warnings } = await read({ env: ['A=1'], hosts: [master, { ...worker, env: ['criData=/data'] }] });
    expect(warnings).toEqual([expect.stringContaining(`that of ${addressOf('w1')} to`)]);
  });
});
