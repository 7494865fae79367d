import { Lab } from '../../../tools/lab/lab.js';
import { etcdImageTag } from '../../../tools/lab/recipe/images.js';
import { eventually } from './checks.js';

const NAME = 'own-etcd';

/** Runs a workload whose process is called etcd on this master. Returns a function that reads that process's ID. */
export async function startOwnEtcd(lab: Lab, n: number) {
  const labels = { app: NAME };
  const container = {
    name: 'etcd',
    image: `registry.k8s.io/etcd:${etcdImageTag}`,
    command: ['etcd', `--name=${NAME}`],
  };
  const spec = { nodeSelector: { 'kubernetes.io/hostname': `h${n}` }, tolerations: [{ operator: 'Exists' }] };
  const template = { metadata: { labels }, spec: { ...spec, containers: [container] } };
  const daemonSet = { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: NAME } };
  const input = JSON.stringify({ ...daemonSet, spec: { selector: { matchLabels: labels }, template } });
  await lab.sh(n, 'kubectl create --filename -', { input });

  const readPid = async () => (await lab.sh(n, `pgrep -xf 'etcd --name=${NAME}' || true`)).stdout;
  await eventually(readPid).toMatch(/^\d+$/);
  return readPid;
}
