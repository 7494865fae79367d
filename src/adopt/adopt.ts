import type { Line } from '../apply/line.js';
import { provisionalRecord } from '../apply/team/discover.js';
import type { ClusterOutline } from '../clusterfile/generate.js';
import type { DesiredHost } from '../model/desired.js';
import { ENDPOINT_NAME } from '../model/kubeadm.js';
import { peerAddresses, type HostFacts, type ListedMember, type LiveNode } from '../model/live.js';
import type { Login } from '../model/login.js';
import { messageOf, OperatorError } from '../model/problem.js';
import type { ClusterFields, ClusterRecord, HostRecord } from '../model/record.js';
import { minorOf, OLDEST_MINOR } from '../model/version.js';
import { fromMirror } from '../state/mirror.js';
import type { Seal } from '../state/seal.js';
import { emptyRecord } from '../state/store.js';
import { readConfiguration } from './configuration.js';

/** What we are told of a cluster before we look. The cluster itself has the last word. */
export interface Lead {
  readonly name?: string;
  /** Addresses to start from. */
  readonly masters: readonly string[];
  /** Hosts with logins of their own. */
  readonly listed: readonly Pick<DesiredHost, 'address' | 'login' | 'role'>[];
  /** For the rest. */
  readonly login: Login;
  readonly outline?: Pick<ClusterOutline, 'images' | 'env' | 'documents'>;
  /** What sealos has installed. */
  readonly installed?: (hosts: readonly HostRecord[]) => { fields: ClusterFields; hosts: HostRecord[] };
}

export interface Adoption {
  readonly name: string;
  readonly fields: ClusterFields;
  readonly hosts: readonly HostRecord[];
  readonly outline: Omit<ClusterOutline, 'name'>;
  readonly warnings: readonly string[];
  /** The record that muster has left in the cluster, if it has been here before. */
  sharedRecord(seal: Seal | undefined, ours: ClusterRecord): ClusterRecord | undefined;
}

interface Visit {
  readonly address: string;
  readonly logins: readonly Login[];
  readonly seen?: { readonly facts: HostFacts; readonly hostKey: string };
  readonly failure?: string;
}

/** Reads a running kubeadm cluster into a record and a Clusterfile. It writes to no host and no API. */
export async function adopt(line: Line, lead: Lead): Promise<Adoption> {
  const visit = visitor(line, lead);
  const seed = await findSeed(lead.masters.map(visit));
  const { kube, etcd } = line.worldOf(seed);
  const [version, nodes, shared] = await Promise.all([kube.version(), kube.nodes.list(), kube.shared.readState()]);
  if (minorOf(version) < OLDEST_MINOR) {
    throw new OperatorError({
      code: 'version',
      message: `The cluster is at ${version}.`,
      next: `Upgrade it to 1.${OLDEST_MINOR} or later first.`,
    });
  }
  const [first] = seed.hosts.values();
  const machine = await line.world.reach(line.targets.of(first?.address ?? ''));
  const masterAddresses = nodes.filter(({ master }) => master).flatMap(({ addresses }) => addresses);
  const configuration = await readConfiguration(kube, machine, seed, masterAddresses);
  const members = configuration.identity.externalEtcd ? [] : await etcd.members();

  const told = await Promise.all(
    [...new Set([...lead.masters, ...lead.listed.map(({ address }) => address)])].map(visit),
  );
  const visits = await Promise.all(
    nodes.map(async (node) => told.find((each) => isOf(node, each)) ?? visit(node.addresses[0] ?? node.name)),
  );
  const found = nodes.map((node, index) => recordOf(node, visits[index], members, seed, configuration.etcdDataDir));
  const { fields, hosts } = lead.installed?.(found) ?? { fields: {}, hosts: found };
  const lvscare = visits.map(({ seen }) => seen?.facts.balancer).find((balancer) => balancer?.vip);
  const haproxy = visits.map(({ seen }) => seen?.facts.balancer).find((balancer) => balancer && !balancer.vip);
  const images = lvscare?.vip
    ? { patches: [], applications: [], ...fields.images, lvscare: { image: lvscare.image, vip: lvscare.vip } }
    : fields.images;
  const settings = haproxy ? [{ apiVersion: 'muster/v1', kind: 'Settings', balancerImage: haproxy.image }] : [];

  return {
    name: configuration.name,
    fields: { ...fields, images, identity: { ...configuration.identity, version } },
    hosts,
    outline: {
      images: [],
      ...lead.outline,
      hosts: hosts.map(({ address, role, logins: [{ user, port, keyPath, proxyJump } = {}] }) => ({
        endpoint: address,
        role,
        login: { user, port, keyPath, proxyJump },
      })),
      documents: [...settings, ...configuration.documents, ...(lead.outline?.documents ?? [])],
    },
    warnings: [
      ...hosts.flatMap(({ name, address, hostKey }, index) =>
        hostKey === ''
          ? `Could not log in to ${name} at ${address}. It is on record, and its key is pinned at the first login. ${visits[index]?.failure ?? 'Another machine answers there.'}`
          : [],
      ),
      ...members
        .filter(({ id }) => !hosts.some(({ memberId }) => memberId === id))
        .map(
          (member) =>
            `The etcd member ${member.name || member.id} is an orphan, with no Node. To take it out, run: muster etcd remove-member ${member.id}`,
        ),
      ...lead.listed
        .filter(
          ({ address, role }) =>
            (role === 'master' || role === 'node') && !hosts.some((host) => host.address === address),
        )
        .map(({ address }) => `${address} is listed, but has no Node in the cluster, and was not imported.`),
      ...configuration.warnings,
    ],
    sharedRecord: (seal, ours) => shared.value && fromMirror(shared.value, seal, ours),
  };
}

function visitor({ world, targets }: Line, lead: Lead): (address: string) => Promise<Visit> {
  const visits = new Map<string, Promise<Visit>>();
  const look = async (address: string): Promise<Visit> => {
    targets.list({
      hosts: [{ address, login: lead.listed.find((host) => host.address === address)?.login ?? lead.login }],
    });
    const target = targets.of(address);
    try {
      const machine = await world.reach(target);
      targets.pins.set(address, machine.hostKey);
      return {
        address,
        logins: [machine.login],
        seen: { hostKey: machine.hostKey, facts: await machine.inspect(undefined, false, [ENDPOINT_NAME]) },
      };
    } catch (error) {
      return { address, logins: target.logins.slice(0, 1), failure: messageOf(error) };
    }
  };
  return (address) => visits.get(address) ?? (visits.set(address, look(address)).get(address) as Promise<Visit>);
}

async function findSeed(visits: readonly Promise<Visit>[]): Promise<ClusterRecord> {
  const failures: string[] = [];
  for (const visit of visits) {
    const {
      address,
      logins: [login = {}],
      seen,
      failure,
    } = await visit;
    const record = seen && provisionalRecord(emptyRecord(''), address, { ...seen, login });
    if (record) return record;
    failures.push(failure ?? `${address} is no master of a kubeadm cluster.`);
  }
  throw new OperatorError({
    code: 'no-master',
    message: failures.join('\n'),
    next: 'Name a master that is up, with a login that works (-u, -p, -i).',
  });
}

/** Clones share a machine ID, so the address must agree too. */
function isOf(node: LiveNode, { address, seen }: Visit): boolean {
  if (!seen) return node.addresses.includes(address);
  return seen.facts.machineId === node.machineId && seen.facts.addresses.some((own) => node.addresses.includes(own));
}

function recordOf(
  node: LiveNode,
  visit: Visit | undefined,
  members: readonly ListedMember[],
  seed: ClusterRecord,
  etcdDataDir: string,
): HostRecord {
  const seen = visit && isOf(node, visit) && visit.seen?.facts.ca === seed.identity?.ca ? visit.seen : undefined;
  const addresses = [...node.addresses, ...(seen?.facts.addresses ?? [])];
  const member =
    members.find((each) => each.name === node.name) ??
    members.find((each) => peerAddresses(each).some((peer) => addresses.includes(peer)));
  return {
    address: visit?.address ?? node.name,
    role: node.master || member ? 'master' : 'node',
    phase: 'joined',
    logins: visit?.logins ?? [],
    hostKey: seen?.hostKey ?? '',
    machineId: node.machineId,
    name: node.name,
    nodeAddress: seen?.facts.apiServer?.address ?? node.addresses[0] ?? node.name,
    ca: seed.identity?.ca,
    memberId: member?.id,
    peerUrls: member?.peerUrls,
    etcdDataDir: member && etcdDataDir,
    balancer: seen?.facts.balancer?.masters,
  };
}
