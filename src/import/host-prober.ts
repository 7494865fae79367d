import type { HostFacts } from '../model/host-facts.js';
import type { Login } from '../model/login.js';
import type { ObservedNode } from '../model/observed.js';
import { messageOf, OperatorError } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import type { Connections } from '../session/connections.js';
import { provisionalRecord } from '../session/coordination/discover.js';
import { emptyRecord } from '../state/store.js';
import type { ImportHints } from './hints.js';

export interface ProbedHost {
  readonly address: string;
  /** The login that worked, or else the one to try first. */
  readonly login: Login;
  readonly seen?: { readonly facts: HostFacts; readonly hostKey: string };
  readonly failure?: string;
}

/** Logs in to the hosts of a cluster that is not on record, to each only once. */
export class HostProber {
  private readonly probes = new Map<string, Promise<ProbedHost>>();

  constructor(
    private readonly connections: Connections,
    private readonly hints: ImportHints,
  ) {}

  /** The first master that answers, with a minimal record for reaching the API through it. */
  async findSeed(): Promise<{ address: string; record: ClusterRecord }> {
    const failures: string[] = [];
    for (const probe of this.hints.masters.map((address) => this.probe(address))) {
      const { address, login, seen, failure } = await probe;
      const record = seen && provisionalRecord(emptyRecord(''), address, { ...seen, login });
      if (record) return { address, record };
      failures.push(failure ?? `${address} is not a master of a kubeadm cluster.`);
    }
    throw new OperatorError({
      code: 'no-master',
      message: failures.join('\n'),
      next: 'Name a master that is up, with a login that works (-u, -p, -i).',
    });
  }

  /** Prefers an address from the hints, since SSH may not listen on the Node's own address. */
  async probeNode(node: ObservedNode): Promise<ProbedHost> {
    const { masters, listed } = this.hints;
    const hinted = await Promise.all(
      [...masters, ...listed.map(({ address }) => address)].map((each) => this.probe(each)),
    );
    return hinted.find((probe) => isHostOf(node, probe)) ?? this.probe(node.addresses[0] ?? node.name);
  }

  private probe(address: string): Promise<ProbedHost> {
    const probe = this.probes.get(address) ?? this.logIn(address);
    this.probes.set(address, probe);
    return probe;
  }

  private async logIn(address: string): Promise<ProbedHost> {
    const { clients, targets } = this.connections;
    const login = this.hints.listed.find((host) => host.address === address)?.login ?? this.hints.login;
    targets.list({ hosts: [{ address, login }] });
    const target = targets.of(address);
    try {
      const machine = await clients.connect(target);
      targets.pins.set(address, machine.hostKey);
      const facts = await machine.inspect(undefined, false);
      return { address, login: machine.login, seen: { facts, hostKey: machine.hostKey } };
    } catch (error) {
      return { address, login: target.logins[0] ?? login, failure: messageOf(error) };
    }
  }
}

/** Clones share a machine ID, so the address must agree too. */
export function isHostOf(node: ObservedNode, { address, seen }: ProbedHost): boolean {
  if (!seen) return node.addresses.includes(address);
  // The VIP leads to this machine only for now.
  if (address === seen.facts.vip?.address) return false;
  return seen.facts.machineId === node.machineId && seen.facts.addresses.some((own) => node.addresses.includes(own));
}
