import { type HostProbe, isLoggedIn, type ObserveScope, type ProbeFailure } from '../model/observed.js';
import { problemOf } from '../model/problem.js';
import { type ClusterRecord, type HostRecord, isInService } from '../model/record.js';
import { SshError } from '../model/shell.js';
import type { Clients } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

interface PeerReport {
  /** The host that did the probing. */
  readonly name: string;
  readonly reached: ReadonlySet<string>;
}

/**
 * A peer starts later than we do, and is nearer. With this share of the connect timeout both end at about the same time,
 * and of the default 3 s it sends the same SYNs, which come a whole number of seconds apart.
 */
const PEER_SHARE = 0.8;

export async function probeHosts(
  clients: Clients,
  record: ClusterRecord,
  targets: SshTargets,
  scope: ObserveScope,
): Promise<Map<string, HostProbe>> {
  const silent = new Map(record.hosts);
  const pending = new Map(
    scope.addresses.map((address) => {
      const probing = probeHost(clients, targets, address, scope, () => silent.delete(address));
      return [address, probing];
    }),
  );
  // A host that answers probes the silent ones while our own attempts are still running, which saves a timeout.
  const unreachable = (): HostRecord[] => [...silent.values()].filter(({ address }) => pending.has(address));
  const peerReport = findPeer(clients, record, scope, pending)
    .then((peer) => probeFrom(peer, unreachable, clients, targets))
    .catch(() => undefined);

  const probes = new Map<string, HostProbe>();
  for (const [address, probing] of pending) {
    const probe = await probing;
    const recorded = record.hosts.get(address);
    probes.set(address, probe);
    if (!recorded || !isUnreachable(probe)) continue;
    const report = await peerReport;
    if (!report) continue;
    probes.set(address, {
      ...probe,
      peerProbe: { name: report.name, reached: report.reached.has(recorded.nodeAddress) },
    });
  }
  return probes;
}

function isUnreachable(probe: HostProbe): boolean {
  return !isLoggedIn(probe) && (probe.failure === 'unreachable' || probe.failure === 'unresolved');
}

async function probeHost(
  clients: Clients,
  targets: SshTargets,
  address: string,
  scope: ObserveScope,
  onLogin: () => void,
): Promise<HostProbe> {
  try {
    const machine = await clients.connect(targets.of(address));
    onLogin();
    const endpoints = scope.endpoints?.get(address);
    const [facts, system] = await Promise.all([
      machine.inspect(scope.documents, scope.joining.has(address), scope.names, !scope.withoutHealth),
      endpoints && machine.inspectSystem(scope.documents, endpoints, clients.connectTimeoutMs),
    ]);
    return { facts: { ...facts, system }, hostKey: machine.hostKey, login: machine.login };
  } catch (error) {
    return toProbeFailure(error);
  }
}

function toProbeFailure(error: unknown): ProbeFailure {
  if (error instanceof SshError)
    return { failure: error.failure, problem: error.problem, offeredKey: error.offeredKey };
  return { failure: 'not-inspected', problem: problemOf(error) };
}

/** The first host of the cluster that proves to work: by its inspection, or sooner by carrying our route to the API. */
function findPeer(
  clients: Clients,
  record: ClusterRecord,
  scope: ObserveScope,
  pending: ReadonlyMap<string, Promise<HostProbe>>,
): Promise<HostRecord> {
  const inspected = [...pending].map(async ([address, probing]) => (isLoggedIn(await probing) ? address : ''));
  const routing =
    record.identity && !scope.hostsOnly ? [clients.kube.access().then(({ master }) => master.address)] : [];
  return Promise.any(
    [...routing, ...inspected].map(async (answering) => {
      const host = record.hosts.get(await answering);
      if (!host || !isPeer(host, record)) throw new Error('It is no peer.');
      return host;
    }),
  );
}

/** If the master that has the backup dies during a restore, only the masters that await their wipe can tell. */
function isPeer(host: HostRecord, { restore }: ClusterRecord): boolean {
  return isInService(host) || (restore !== undefined && host.phase === 'wiping');
}

async function probeFrom(
  peer: HostRecord,
  unreachable: () => HostRecord[],
  clients: Clients,
  targets: SshTargets,
): Promise<PeerReport> {
  const machine = await clients.connect(targets.of(peer.address));
  const addresses = unreachable().map(({ nodeAddress }) => nodeAddress);
  const reached = addresses.length === 0 ? [] : await machine.probe(addresses, PEER_SHARE * clients.connectTimeoutMs);
  return { name: peer.name, reached: new Set(reached) };
}
