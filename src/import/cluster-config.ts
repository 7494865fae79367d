import { parse } from 'yaml';
import type { Machine } from '../host/machine.js';
import type { Kube } from '../kube/kube.js';
import type { Document } from '../model/desired.js';
import { ENDPOINT_NAME, etcdDataDir } from '../model/kubeadm.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterIdentity, ClusterRecord } from '../model/record.js';
import { formatEndpoint, parseEndpoint } from '../util/address.js';

export interface ImportedConfig {
  readonly name: string;
  readonly identity: ClusterIdentity;
  readonly etcdDataDir: string;
  /** kubeadm's, the kubelet's and kube-proxy's, for the Clusterfile. */
  readonly documents: readonly object[];
  readonly warnings: readonly string[];
}

interface ClusterConfiguration extends Document {
  readonly clusterName?: string;
  readonly controlPlaneEndpoint?: string;
  readonly networking?: Document;
  readonly etcd?: { readonly external?: object };
}

/** Reads the configuration that kubeadm stored in the cluster. `machine` is the one master in `seed`. */
export async function readConfiguration(
  kube: Kube,
  machine: Machine,
  seed: ClusterRecord,
  masters: readonly string[],
): Promise<ImportedConfig> {
  const texts = await Promise.all([
    kube.configuration('kubeadm-config', 'ClusterConfiguration'),
    kube.configuration('kubelet-config', 'kubelet'),
    kube.configuration('kube-proxy', 'config.conf'),
  ]);
  const [host] = seed.hosts.values();
  if (texts[0] === undefined || !seed.identity || !host) {
    throw new OperatorError({
      code: 'not-kubeadm',
      message: 'The cluster has no kubeadm-config.',
      next: 'muster imports only clusters that kubeadm created.',
    });
  }
  const cluster = parse(texts[0]) as ClusterConfiguration;
  const { apiPort } = seed.identity;
  const endpoint = cluster.controlPlaneEndpoint || formatEndpoint(host.nodeAddress, apiPort);
  const { address: name = '', port = apiPort } = parseEndpoint(endpoint) ?? {};

  // If /etc/hosts points the endpoint's name at a master, there is no external balancer, so muster takes the name over.
  const target = (await machine.inspect(undefined, false, [name])).resolves?.[name] ?? '';
  const isOurs = name === ENDPOINT_NAME || (port === apiPort && masters.includes(target));
  const endpointFields = isOurs ? { endpointName: name === ENDPOINT_NAME ? undefined : name } : { endpoint };
  const warnings = masters.includes(name)
    ? [`The endpoint is ${name}, one master's own address, so that master cannot be removed.`]
    : [];

  return {
    name: cluster.clusterName && cluster.clusterName !== 'kubernetes' ? cluster.clusterName : 'default',
    identity: {
      ...seed.identity,
      ...endpointFields,
      externalEtcd: cluster.etcd?.external !== undefined,
      networking: cluster.networking,
    },
    etcdDataDir: etcdDataDir({ cluster }),
    documents: texts.flatMap((text) => (text === undefined ? [] : [toDocument(text)])),
    warnings,
  };
}

function toDocument(text: string): Document {
  const { apiVersion, kind, ...fields } = withoutBlanks(parse(text)) as Document;
  return { apiVersion, kind, ...fields };
}

/** The components store every field, and most are empty. */
function withoutBlanks(value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  const entries = Object.entries(value).map(([key, each]): [string, unknown] => [key, withoutBlanks(each)]);
  return Object.fromEntries(
    entries.filter(([, each]) => each !== null && each !== '0s' && JSON.stringify(each) !== '{}' && each !== ''),
  );
}
