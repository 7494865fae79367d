import type { ClusterfileSpec } from '../clusterfile/edit/generate.js';
import type { Text } from '../model/advice.js';
import type { Balancer } from '../model/api-endpoint.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord, HostRecord, InstalledImages, RecordFields } from '../model/record.js';
import { minorOf, OLDEST_MINOR } from '../model/version.js';
import type { Connections } from '../session/connections.js';
import type { Cipher } from '../state/cipher.js';
import { decodeClusterCopy } from '../state/cluster-copy-format.js';
import { readConfiguration } from './cluster-config.js';
import type { ImportHints } from './hints.js';
import { HostProber } from './host-prober.js';
import { identify } from './match-node.js';
import { importWarnings } from './warnings.js';

export interface ImportedCluster {
  readonly name: string;
  readonly fields: RecordFields;
  readonly hosts: readonly HostRecord[];
  readonly outline: Omit<ClusterfileSpec, 'name'>;
  readonly warnings: readonly Text[];
  /** The record that muster has left in the cluster, if it has been here before. */
  sharedRecord(cipher: Cipher | undefined, ours: ClusterRecord): ClusterRecord | undefined;
}

/** Reads a running kubeadm cluster into a record and a Clusterfile. It writes to no host and no API. */
export async function importCluster(connections: Connections, lead: ImportHints): Promise<ImportedCluster> {
  const visits = new HostProber(connections, lead);
  const seed = await visits.findSeed();
  const { kube, etcd } = connections.clientsFor(seed.record);
  const [version, nodes, shared] = await Promise.all([
    kube.version(),
    kube.nodes.list(),
    kube.coordination.readState(),
  ]);
  requireSupported(version);

  const machine = await connections.clients.connect(connections.targets.of(seed.address));
  const masterAddresses = nodes.filter(({ master }) => master).flatMap(({ addresses }) => addresses);
  const configuration = await readConfiguration(kube, machine, seed.record, masterAddresses);
  const members = configuration.identity.externalEtcd ? [] : await etcd.members();
  const found = await Promise.all(
    nodes.map(async (node) => identify(node, await visits.toNode(node), members, configuration)),
  );

  const records = found.map(({ record }) => record);
  const { fields, hosts } = lead.installed?.(records, version) ?? { fields: {}, hosts: records };
  const balancers = found.flatMap(({ balancer }) => balancer ?? []);
  return {
    name: configuration.name,
    fields: {
      ...fields,
      images: withLvscare(fields.images, balancers),
      identity: { ...configuration.identity, version },
    },
    hosts,
    outline: {
      images: [],
      ...lead.outline,
      hosts: hosts.map(listingOf),
      documents: [...settingsFor(balancers), ...configuration.documents, ...(lead.outline?.documents ?? [])],
    },
    warnings: [...importWarnings(lead, found, members), ...configuration.warnings, ...(lead.warnings ?? [])],
    sharedRecord: (cipher, ours) => shared.value && decodeClusterCopy(shared.value, cipher, ours),
  };
}

function requireSupported(version: string): void {
  if (minorOf(version) >= OLDEST_MINOR) return;
  const next = `Upgrade it to 1.${OLDEST_MINOR} or later first.`;
  throw new OperatorError({ code: 'version', message: `The cluster is at ${version}.`, next });
}

/** A host for the Clusterfile, with the part of its login that is no secret. */
function listingOf({ address, role, logins }: HostRecord): ClusterfileSpec['hosts'][number] {
  const { user, port, keyPath, proxyJump } = logins[0] ?? {};
  return { endpoint: address, role, login: { user, port, keyPath, proxyJump } };
}

function withLvscare(images: InstalledImages | undefined, balancers: readonly Balancer[]): InstalledImages | undefined {
  const { image, vip } = balancers.find((balancer) => balancer.kind === 'lvscare') ?? {};
  return image && vip ? { patches: [], applications: [], ...images, lvscare: { image, vip } } : images;
}

function settingsFor(balancers: readonly Balancer[]): object[] {
  const haproxy = balancers.find(({ kind }) => kind === 'haproxy');
  return haproxy ? [{ apiVersion: 'muster/v1', kind: 'Settings', balancerImage: haproxy.image }] : [];
}
