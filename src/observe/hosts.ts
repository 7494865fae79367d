import { type HostProbe, isLoggedIn, type ObserveScope, type ProbeFailure } from '../model/observed.js';
import { problemOf } from '../model/problem.js';
import type { ClusterRecord, HostRecord } from '../model/record.js';
import { SshError } from '../model/shell.js';
import type { Clients } from './clients.js';
import type { SshTargets } from './ssh-targets.js';

interface PeerProbe {
  readonly peerProbe: string;
  readonly reached: ReadonlySet<string>;
}

export async function probeHosts(
  clients: Clients,
  record: ClusterRecord,
  targets: SshTargets,
  scope: ObserveScope,
): Promise<Map<string, HostProbe>> {
  const suspects = new Map(record.hosts);
  const looks = new Map(
    scope.addresses.map((address) => {
      const look = sight(clients, targets, address, scope, () => suspects.delete(address));
      return [address, look];
    }),
  );
  // A surviving host tries the silent ones while we still do, instead of after.
  const testimony = askWitness(clients, record, targets, looks, () =>
    [...suspects.values()].filter(({ address }) => looks.has(address)),
  ).catch(() => undefined);

  const probes = new Map<string, HostProbe>();
  for (const [address, look] of looks) {
    const probe = await look;
    const recorded = record.hosts.get(address);
    const told = recorded && isSilence(probe) ? await testimony : undefined;
    const peerProbe = recorded && told && { name: told.peerProbe, reached: told.reached.has(recorded.nodeAddress) };
    probes.set(address, peerProbe ? { ...probe, peerProbe } : probe);
  }
  return probes;
}

function isSilence(probe: HostProbe): boolean {
  return !isLoggedIn(probe) && (probe.failure === 'unreachable' || probe.failure === 'unresolved');
}

async function sight(
  clients: Clients,
  targets: SshTargets,
  address: string,
  scope: ObserveScope,
  onLogin: () => void,
): Promise<HostProbe> {
  try {
    const machine = await clients.connect(targets.of(address));
    onLogin();
    const facts = await machine.inspect(scope.documents, scope.joining.has(address), scope.names);
    return { facts, hostKey: machine.hostKey, login: machine.login };
  } catch (error) {
    return noAnswer(error);
  }
}

function noAnswer(error: unknown): ProbeFailure {
  if (error instanceof SshError)
    return { failure: error.failure, problem: error.problem, offeredKey: error.offeredKey };
  return { failure: 'not-inspected', problem: problemOf(error) };
}

async function askWitness(
  clients: Clients,
  record: ClusterRecord,
  targets: SshTargets,
  looks: ReadonlyMap<string, Promise<HostProbe>>,
  unreachable: () => HostRecord[],
): Promise<PeerProbe> {
  const members = [...record.hosts.values()].filter(({ phase }) => phase === 'joined' || phase === 'removing');
  const peerProbe = await Promise.any(
    members.map(async (host) => {
      if (!isLoggedIn(await looks.get(host.address))) throw new Error(`${host.name} is no witness`);
      return host;
    }),
  );
  const addresses = unreachable().map(({ nodeAddress }) => nodeAddress);
  const machine = await clients.connect(targets.of(peerProbe.address));
  const reached = addresses.length === 0 ? [] : await machine.probe(addresses, clients.connectTimeoutMs);
  return { peerProbe: peerProbe.name, reached: new Set(reached) };
}
