import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Operator } from '../../tools/lab/operator.js';

/** Writes `.sealos` in the operator's folder, in the shape that sealos leaves it after a run. */
export function writeSealosState(
  { lab, folder }: Operator,
  { masters, workers, mounts = undefined, image = mounts.map(({ imageName }) => imageName) },
) {
  const group = (role) => (n) => ({
    ips: [`${lab.address(n)}:22`],
    roles: [role, 'amd64'],
    ssh: { passwd: `root-${n}` },
  });
  const cluster = {
    apiVersion: 'apps.sealos.io/v1beta1',
    kind: 'Cluster',
    metadata: { name: 'lab', creationTimestamp: '2024-01-01T00:00:00Z' },
    spec: {
      image,
      hosts: [...masters.map(group('master')), ...workers.map(group('node'))],
    },
    status: { phase: 'ClusterSuccess', mounts },
  };
  for (const name of ['lab', 'logs']) mkdirSync(join(folder, '.sealos', name), { recursive: true });
  writeFileSync(join(folder, '.sealos/lab/Clusterfile'), stringify(cluster));
}
