import { type ApiEndpoint, type Balancer, balancerFor } from '../../model/api-endpoint.js';
import { ENDPOINT_NAME } from '../../model/kubeadm.js';
import { groupBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import { apiEndpoint, type PlanInput } from '../plan-input.js';

interface Worker {
  readonly entry: MatchedHost;
  /** The configuration that its balancer will have once `step` has run. */
  config: string | undefined;
  step?: PendingStep;
  /** In an imported cluster, a worker may have no balancer, and resolve the endpoint to this one master. */
  direct?: string;
}

/** Tracks the list of masters through a plan, and adds a step for each worker whose balancer has another list. */
export class BalancerSteps {
  /** From node address to name. */
  private readonly masters = new Map<string, string>();
  private readonly workers = new Map<string, Worker>();
  /** In an imported cluster, the masters that resolve the endpoint to another master, and that one's address. */
  private readonly dependents = new Map<MatchedHost, string>();
  private readonly endpoint: ApiEndpoint;
  private hasChanged = false;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    masters: readonly MatchedHost[],
    private readonly allWorkers: readonly MatchedHost[],
  ) {
    const { record } = input;
    this.endpoint = apiEndpoint(input);
    const resolved = ({ facts }: MatchedHost): string | undefined =>
      facts?.resolves?.[record.identity?.endpointName ?? ENDPOINT_NAME];
    // haproxy prefers the first that is up, and assumes that all are up until it has checked.
    const upFirst = [...masters].sort((a, b) => Number(b.access === 'logged-in') - Number(a.access === 'logged-in'));
    for (const { recorded } of upFirst) if (recorded) this.masters.set(recorded.nodeAddress, recorded.name);
    for (const entry of allWorkers.filter(({ access }) => access === 'logged-in')) {
      const { facts, recorded } = entry;
      // Offline, a worker that has never had a balancer is taken to depend on the first master.
      const direct = (facts?.balancer ?? recorded?.balancer) ? undefined : (resolved(entry) ?? this.current[0]);
      const config = facts?.balancer && !hasLostEndpoint(entry, input) ? configKey(facts.balancer) : undefined;
      this.workers.set(entry.address, { entry, config, direct });
    }
    for (const entry of masters.filter(({ access }) => access === 'logged-in')) {
      const target = resolved(entry) ?? (hasLostEndpoint(entry, input) ? 'no address' : undefined);
      if (target !== undefined && target !== entry.recorded?.nodeAddress && !target.startsWith('127.'))
        this.dependents.set(entry, target);
    }
  }

  get current(): string[] {
    return this.endpoint.kind !== 'external' ? [...this.masters.keys()] : [];
  }

  get hasNoMasters(): boolean {
    return this.endpoint.kind !== 'external' && this.masters.size === 0;
  }

  addMaster(nodeAddress: string, name: string): void {
    this.masters.set(nodeAddress, name);
    this.hasChanged = true;
  }

  removeMaster(nodeAddress: string): void {
    this.masters.delete(nodeAddress);
    this.hasChanged = true;
  }

  /** A join writes the current list itself. */
  addWorker(entry: MatchedHost, join: PendingStep): void {
    this.workers.set(entry.address, { entry, config: this.key, step: join });
  }

  /** Returns the last step on its balancer, if the plan has one. */
  removeWorker(address: string): PendingStep | undefined {
    const worker = this.workers.get(address);
    this.workers.delete(address);
    return worker?.step;
  }

  /** Returns the steps after which every host that we can reach uses only the current masters. */
  update(after: Dependencies): Dependencies {
    if (this.endpoint.kind === 'external' || this.masters.size === 0) return [];
    const workers = [...this.workers.values()];
    for (const { entry } of workers) this.updateWorker(entry, after);
    return [
      workers.map(({ step }) => (step?.body.kind === 'balancer' ? step : undefined)),
      [...this.dependents.keys()].map((entry) => this.updateMaster(entry, after)),
    ];
  }

  /** Gives a worker's balancer the current masters, if it lacks them. */
  updateWorker({ address, name }: MatchedHost, after: Dependencies): void {
    const worker = this.workers.get(address);
    const masters = this.current;
    if (!worker || masters.length === 0 || worker.config === this.key || this.masters.has(worker.direct ?? '')) return;
    const target = { host: address, name, reason: 'its balancer needs the current masters' };
    const detail = `lead to ${formatList([...this.masters.values()], 7)}`;
    worker.step = this.builder.add({ kind: 'balancer', masters, ...target, detail }, [after, worker.step]);
    worker.config = this.key;
    worker.direct = undefined;
  }

  /** Points a master at its own API server, if it uses a master that is gone. */
  updateMaster(entry: MatchedHost, after: Dependencies): PendingStep | undefined {
    const used = this.dependents.get(entry);
    const stays = this.current.includes(entry.recorded?.nodeAddress ?? '');
    if (used === undefined || this.masters.has(used) || !stays) return undefined;
    this.dependents.delete(entry);
    const target = stepTarget(entry, `reaches the API through ${used}`);
    return this.builder.add({ kind: 'point-endpoint', ...target, detail: 'at itself' }, after);
  }

  /** Gives the balancers the plan's final list of masters, and warns of those that cannot get it. */
  finish(after: Dependencies): void {
    if (this.endpoint.kind === 'external') {
      const masters = formatList([...this.masters.keys()], 7);
      if (this.hasChanged)
        this.builder.warn(`muster does not manage ${this.endpoint.address}. Make it lead to ${masters}.`);
      return;
    }
    if (this.hasChanged) this.update(after);
    else if (this.input.request.kind !== 'clusterfile') return;
    const stale = this.allWorkers.filter(
      ({ access, recorded }) =>
        access !== 'logged-in' &&
        (recorded?.balancer ? !sameMasters(recorded.balancer, this.current) : this.hasChanged),
    );
    const byCause = groupBy(stale, ({ leftAlone }) => (leftAlone ? 'is left alone' : 'cannot be reached'));
    for (const [why, hosts] of byCause) {
      const names = formatList(hosts.map(({ name }) => name));
      this.builder.warn(`The balancer on ${names} ${why}, so its list of masters is stale. A later apply repairs it.`);
    }
  }

  private get key(): string | undefined {
    const balancer = balancerFor(this.endpoint, this.current);
    return balancer && configKey(balancer);
  }
}

/** Whether its /etc/hosts lacks the API's name, or on a worker leads past its balancer. */
export function hasLostEndpoint({ facts, recorded }: MatchedHost, input: PlanInput): boolean {
  if (!facts?.health || apiEndpoint(input).kind === 'external') return false;
  const address = facts.resolves?.[input.record.identity?.endpointName ?? ENDPOINT_NAME];
  const { balancer } = facts;
  if (recorded?.role === 'master' || !balancer) return address === undefined;
  return address !== (balancer.kind === 'lvscare' ? balancer.vip : '127.0.0.1');
}

export function sameMasters(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((master) => b.includes(master));
}

function configKey({ image, masters }: Balancer): string {
  return [image, ...[...masters].sort()].join(' ');
}
