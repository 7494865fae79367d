import { parse } from 'yaml';
import type { Machine } from '../host/machine.js';
import type { Kube } from '../kube/kube.js';
import type { Document } from '../model/desired.js';
import { ENDPOINT_NAME, etcdDataDir } from '../model/kubeadm.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterIdentity, ClusterRecord } from '../model/record.js';
import { formatEndpoint, parseEndpoint } from '../util/address.js';
import { isSameJson } from '../util/equal.js';
import { withoutDefaults } from './default-values.js';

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
    ? [
        `The endpoint is ${name}, one master's own address, so that master cannot be removed until the endpoint has changed.`,
      ]
    : [];
  const stored = texts.flatMap((text) => (text ? [parse(text) as Document] : []));

  return {
    name: cluster.clusterName && cluster.clusterName !== 'kubernetes' ? cluster.clusterName : 'default',
    identity: {
      ...seed.identity,
      ...endpointFields,
      externalEtcd: cluster.etcd?.external !== undefined,
      networking: cluster.networking,
    },
    etcdDataDir: etcdDataDir({ cluster }),
    documents: stored
      .map((document) => withoutDefaults(withoutDerived(document, cluster.networking)))
      .filter((each) => each !== undefined),
    warnings,
  };
}

/** Leaves out what kubeadm derives from the cluster's networks, where it is just that. */
function withoutDerived({ clusterDNS, clusterCIDR, ...rest }: Document, networking: Document = {}): Document {
  const tenthAddress = /^(\d+\.\d+\.\d+)\.0\//.exec(String(networking.serviceSubnet))?.[1]?.concat('.10');
  return {
    ...rest,
    ...(clusterDNS !== undefined && !isSameJson(clusterDNS, [tenthAddress]) && { clusterDNS }),
    ...(clusterCIDR !== undefined && clusterCIDR !== networking.podSubnet && { clusterCIDR }),
  };
}
