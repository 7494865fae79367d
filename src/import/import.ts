import type { ClusterfileSpec } from '../clusterfile/edit/generate.js';
import { advice, muster, type Text } from '../model/advice.js';
import type { Balancer } from '../model/api-endpoint.js';
import type { ListedMember } from '../model/observed.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord, HostRecord, InstalledImages, RecordFields } from '../model/record.js';
import type { ApiVip } from '../model/settings.js';
import { minorOf, OLDEST_MINOR } from '../model/version.js';
import type { Connections } from '../session/connections.js';
import type { Cipher } from '../state/cipher.js';
import { decodeClusterCopy } from '../state/cluster-copy-format.js';
import { readConfiguration } from './cluster-config.js';
import type { ImportHints } from './hints.js';
import { HostProber } from './host-prober.js';
import { type FoundHost, matchNode } from './match-node.js';

export interface ImportedCluster {
  readonly name: string;
  readonly fields: RecordFields;
  readonly hosts: readonly HostRecord[];
  readonly outline: Omit<ClusterfileSpec, 'name'>;
  readonly warnings: readonly Text[];
  /** The cluster's copy of the record, if muster has managed this cluster before. */
  sharedRecord(cipher: Cipher | undefined, ours: ClusterRecord): ClusterRecord | undefined;
}

/** Reads a running kubeadm cluster into a record and a Clusterfile. It writes to no host and no API. */
export async function importCluster(connections: Connections, hints: ImportHints): Promise<ImportedCluster> {
  const prober = new HostProber(connections, hints);
  const seed = await prober.findSeed();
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
    nodes.map(async (node) => matchNode(node, await prober.probeNode(node), members, configuration)),
  );

  const records = found.map(({ record }) => record);
  const { fields, hosts } = hints.installed?.(records, version) ?? { fields: {}, hosts: records };
  const balancers = found.flatMap(({ balancer }) => balancer ?? []);
  const apiVip = found.find(({ vip }) => vip)?.vip;
  return {
    name: configuration.name,
    fields: {
      ...fields,
      images: withLvscare(fields.images, balancers),
      apiVip,
      identity: { ...configuration.identity, version },
    },
    hosts,
    outline: {
      images: [],
      ...hints.outline,
      hosts: hosts.map(toHostEntry),
      documents: [...settingsFor(balancers, apiVip), ...configuration.documents, ...(hints.outline?.documents ?? [])],
    },
    warnings: [...importWarnings(hints, found, members), ...configuration.warnings, ...(hints.warnings ?? [])],
    sharedRecord: (cipher, ours) => shared.value && decodeClusterCopy(shared.value, cipher, ours),
  };
}

function requireSupported(version: string): void {
  if (minorOf(version) >= OLDEST_MINOR) return;
  const next = `Upgrade it to 1.${OLDEST_MINOR} or later first.`;
  throw new OperatorError({ code: 'version', message: `The cluster is at ${version}.`, next });
}

/** A host's entry in the Clusterfile. Its login has no secrets. */
function toHostEntry({ address, role, logins }: HostRecord): ClusterfileSpec['hosts'][number] {
  const { user, port, keyPath, proxyJump } = logins[0] ?? {};
  return { endpoint: address, role, login: { user, port, keyPath, proxyJump } };
}

function withLvscare(images: InstalledImages | undefined, balancers: readonly Balancer[]): InstalledImages | undefined {
  const { image, vip } = balancers.find((balancer) => balancer.kind === 'lvscare') ?? {};
  return image && vip ? { patches: [], applications: [], ...images, lvscare: { image, vip } } : images;
}

function settingsFor(balancers: readonly Balancer[], apiVip: ApiVip | undefined): object[] {
  const haproxy = balancers.find(({ kind }) => kind === 'haproxy');
  if (!haproxy && !apiVip) return [];
  return [{ apiVersion: 'muster/v1', kind: 'Settings', balancerImage: haproxy?.image, apiVip }];
}

/** Warns where the hints, the Nodes, etcd and the machines disagree. */
function importWarnings(hints: ImportHints, found: readonly FoundHost[], members: readonly ListedMember[]): Text[] {
  const hosts = found.map(({ record }) => record);
  const orphans = members.filter(({ id }) => !hosts.some(({ memberId }) => memberId === id));
  const missing = hints.listed.filter(
    ({ address, role }) => (role === 'master' || role === 'node') && !hosts.some((host) => host.address === address),
  );
  return [
    ...found.flatMap(({ record: { name, address }, loginFailure }) =>
      loginFailure === undefined
        ? []
        : `Could not log in to ${name} at ${address}. It is on record, and its key is pinned at the first login. ${loginFailure}`,
    ),
    ...orphans.map(
      ({ id, name }) =>
        advice`The etcd member ${name || id} is an orphan, with no Node. To remove it, run: ${muster('etcd remove-member', id)}`,
    ),
    ...missing.map(({ address }) => `${address} is listed, but has no Node in the cluster, and was not imported.`),
  ];
}
