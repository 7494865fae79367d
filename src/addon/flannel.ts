import { type Addon, describeSource, type KubeObject } from '../model/addon.js';
import { isMapping, mergeMappings } from '../util/mapping.js';
import { invalidAddon } from './yaml.js';

interface Container {
  readonly name: string;
  env?: unknown[];
}

/** Left to itself, Flannel tunnels over the interface of the default route, which may not be the one that Kubernetes uses. */
const NODE_INTERFACE = { name: 'FLANNELD_IFACE', valueFrom: { fieldRef: { fieldPath: 'status.hostIP' } } };

/** Upstream's manifest, with the add-on's values merged into its net-conf.json, and told to use each Node's address. */
export function configureFlannel(upstream: readonly KubeObject[], { source, values }: Addon): KubeObject[] {
  const objects = structuredClone([...upstream]);
  const { data } = objects.find(({ kind }) => kind === 'ConfigMap') ?? ({} as Partial<KubeObject>);
  const daemonSet = objects.find(({ kind }) => kind === 'DaemonSet');
  const spec = daemonSet?.spec as { template?: { spec?: { containers?: Container[] } } } | undefined;
  const container = spec?.template?.spec?.containers?.find(({ name }) => name === 'kube-flannel');
  if (!container || !isMapping(data) || typeof data['net-conf.json'] !== 'string') {
    throw invalidAddon(
      `${describeSource(source)} lacks the net-conf.json or the container kube-flannel that muster configures.`,
      'Check network.version and the mirror.',
    );
  }

  const { Network, ...defaults } = JSON.parse(data['net-conf.json']) as Record<string, unknown>;
  Object.assign(data, { 'net-conf.json': JSON.stringify(mergeMappings(defaults, values), undefined, 2) });
  container.env = [...(container.env ?? []), NODE_INTERFACE];
  return objects;
}
