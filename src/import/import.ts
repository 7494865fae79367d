import type { ClusterfileSpec } from '../clusterfile/edit/generate.js';
import { advice, muster, type Text } from '../model/advice.js';
import type { Balancer } from '../model/api-endpoint.js';
import type { ListedMember } from '../model/observed.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord, HostRecord, InstalledImages, RecordFields } from '../model/record.js';
import type { ApiVip } from '../model/settings.js';
import { minorOf, OLDEST_MINOR } from '../model/version.js';
import type { Connections } from '../session/connections.js';
import type { LazyImageStore } from '../session/images.js';
import type { Cipher } from '../state/cipher.js';
import { decodeClusterCopy } from '../state/cluster-copy-format.js';
import { readConfiguration } from './cluster-config.js';
import type { ImportHints } from './hints.js';
import { HostProber } from './host-prober.js';
import { imageClues } from './image-clues.js';
import { type FoundHost, matchNode } from './match-node.js';
import { outlineHosts } from './outline-hosts.js';

const KUBEADM_LIFETIME_MS = 366 * 24 * 3600 * 1000;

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
export async function importCluster(
  connections: Connections,
  hints: ImportHints,
  store: LazyImageStore,
): Promise<ImportedCluster> {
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
  const installed = await hints.installed?.(records, imageClues(found, version, connections, store));
  const { fields = {}, hosts = records, warnings = [] } = installed ?? {};
  const balancers = found.flatMap(({ balancer }) => balancer ?? []);
  // With a rootfs image, that sets the version.
  const documents = configuration.documents.map((each) =>
    fields.images ? { ...each, kubernetesVersion: undefined } : each,
  );
  const apiVip = found.find(({ vip }) => vip)?.vip;
  return {
    name: configuration.name,
    fields: {
      ...fields,
      images: withLvscare(fields.images, balancers),
      apiVip,
      identity: { ...configuration.identity, version, certificatesExpire: findLongExpiry(found) },
    },
    hosts,
    outline: {
      images: [],
      ...hints.outline,
      ...outlineHosts(hosts, hints),
      documents: [...settingsFor(balancers, apiVip), ...documents, ...(hints.outline?.documents ?? [])],
    },
    warnings: [...importWarnings(hints, found, members), ...configuration.warnings, ...warnings],
    sharedRecord: (cipher, ours) => shared.value && decodeClusterCopy(shared.value, cipher, ours),
  };
}

function requireSupported(version: string): void {
  if (minorOf(version) >= OLDEST_MINOR) return;
  const next = `Upgrade it to 1.${OLDEST_MINOR} or later first.`;
  throw new OperatorError({ code: 'version', message: `The cluster is at ${version}.`, next });
}

/** When the API servers' certificates expire, if that is later than a renewal by kubeadm would have it. */
function findLongExpiry(found: readonly FoundHost[]): number | undefined {
  const certificates = found.flatMap(({ facts }) => facts?.certificates ?? []);
  const ends = certificates.filter(({ name }) => name.endsWith('/apiserver.crt')).map(({ expires }) => expires);
  const latest = Math.max(...ends);
  return latest > Date.now() + KUBEADM_LIFETIME_MS ? latest : undefined;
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
