import { answered, type NoAnswer, type Sighting } from '../model/observed.js';
import { problemOf } from '../model/problem.js';
import type { ClusterRecord, HostRecord } from '../model/record.js';
import { SshError } from '../model/shell.js';
import type { World } from './clients.js';
import type { Focus } from './observe.js';
import type { Targets } from './ssh-targets.js';

interface Testimony {
  readonly witness: string;
  readonly reached: ReadonlySet<string>;
}

export async function sightHosts(
  world: World,
  record: ClusterRecord,
  targets: Targets,
  focus: Focus,
): Promise<Map<string, Sighting>> {
  const suspects = new Map(record.hosts);
  const looks = new Map(
    focus.addresses.map((address) => {
      const look = sight(world, targets, address, focus, () => suspects.delete(address));
      return [address, look];
    }),
  );
  // A surviving host tries the silent ones while we still do, instead of after.
  const testimony = askWitness(world, record, targets, looks, () =>
    [...suspects.values()].filter(({ address }) => looks.has(address)),
  ).catch(() => undefined);

  const sightings = new Map<string, Sighting>();
  for (const [address, look] of looks) {
    const sighting = await look;
    const recorded = record.hosts.get(address);
    const told = recorded && isSilence(sighting) ? await testimony : undefined;
    const witness = recorded && told && { name: told.witness, reached: told.reached.has(recorded.nodeAddress) };
    sightings.set(address, witness ? { ...sighting, witness } : sighting);
  }
  return sightings;
}

function isSilence(sighting: Sighting): boolean {
  return !answered(sighting) && (sighting.failure === 'unreachable' || sighting.failure === 'unresolved');
}

async function sight(
  world: World,
  targets: Targets,
  address: string,
  focus: Focus,
  onLogin: () => void,
): Promise<Sighting> {
  try {
    const machine = await world.reach(targets.of(address));
    onLogin();
    const facts = await machine.inspect(focus.documents, focus.joining.has(address), focus.names);
    return { facts, hostKey: machine.hostKey, login: machine.login };
  } catch (error) {
    return noAnswer(error);
  }
}

function noAnswer(error: unknown): NoAnswer {
  if (error instanceof SshError)
    return { failure: error.failure, problem: error.problem, offeredKey: error.offeredKey };
  return { failure: 'not-inspected', problem: problemOf(error) };
}

async function askWitness(
  world: World,
  record: ClusterRecord,
  targets: Targets,
  looks: ReadonlyMap<string, Promise<Sighting>>,
  suspects: () => HostRecord[],
): Promise<Testimony> {
  const members = [...record.hosts.values()].filter(({ phase }) => phase === 'joined' || phase === 'removing');
  const witness = await Promise.any(
    members.map(async (host) => {
      if (!answered(await looks.get(host.address))) throw new Error(`${host.name} is no witness`);
      return host;
    }),
  );
  const addresses = suspects().map(({ nodeAddress }) => nodeAddress);
  const machine = await world.reach(targets.of(witness.address));
  const reached = addresses.length === 0 ? [] : await machine.probe(addresses, world.connectTimeoutMs);
  return { witness: witness.name, reached: new Set(reached) };
}
