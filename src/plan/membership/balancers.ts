import { type ApiEndpoint, type Balancer, balancerFor } from '../../model/api-endpoint.js';
import { ENDPOINT_NAME } from '../../model/kubeadm.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { apiEndpoint, type PlanInput } from '../plan-input.js';

interface Worker {
  readonly entry: MatchedHost;
  /** What its balancer will hold once `step` has run. */
  holds: string | undefined;
  step?: PendingStep;
  /** In an imported cluster, a worker may have no balancer, and resolve the endpoint to this one master. */
  direct?: string;
}

/** Follows the list of masters through a plan, and adds a step for each worker whose balancer falls behind it. */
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
    // haproxy prefers the first that is up, and takes all to be up until it has checked.
    const upFirst = [...masters].sort((a, b) => Number(b.access === 'logged-in') - Number(a.access === 'logged-in'));
    for (const { recorded } of upFirst) if (recorded) this.masters.set(recorded.nodeAddress, recorded.name);
    for (const entry of allWorkers.filter(({ access }) => access === 'logged-in')) {
      const { facts, recorded } = entry;
      // Offline, a worker that has never had a balancer is taken to depend on the first master.
      const direct = (facts?.balancer ?? recorded?.balancer) ? undefined : (resolved(entry) ?? this.current[0]);
      this.workers.set(entry.address, { entry, holds: facts?.balancer && keyOf(facts.balancer), direct });
    }
    for (const entry of masters.filter(({ access }) => access === 'logged-in')) {
      const target = resolved(entry);
      if (target !== undefined && target !== entry.recorded?.nodeAddress && !target.startsWith('127.'))
        this.dependents.set(entry, target);
    }
  }

  get current(): string[] {
    return this.endpoint.kind !== 'external' ? [...this.masters.keys()] : [];
  }

  get leadNowhere(): boolean {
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
    this.workers.set(entry.address, { entry, holds: this.key, step: join });
  }

  /** Returns the last step on its balancer, if the plan has one. */
  removeWorker(address: string): PendingStep | undefined {
    const worker = this.workers.get(address);
    this.workers.delete(address);
    return worker?.step;
  }

  /** Returns the steps after which every worker that we can reach has the current list. */
  update(after: Dependencies): Dependencies {
    if (this.endpoint.kind === 'external' || this.masters.size === 0) return [];
    const { key, current: masters } = this;
    const detail = `lead to ${formatList([...this.masters.values()], 7)}`;
    const workers = [...this.workers.values()];
    for (const worker of workers.filter(({ holds, direct }) => holds !== key && !this.masters.has(direct ?? ''))) {
      const subject = {
        host: worker.entry.address,
        name: worker.entry.name,
        reason: 'its balancer follows the masters',
      };
      worker.step = this.builder.add({ kind: 'balancer', masters, ...subject, detail }, [after, worker.step]);
      worker.holds = key;
      worker.direct = undefined;
    }
    return [workers.map(({ step }) => (step?.body.kind === 'balancer' ? step : undefined)), this.freeDependents(after)];
  }

  private freeDependents(after: Dependencies): Dependencies {
    return [...this.dependents].flatMap(([entry, target]) => {
      if (this.masters.has(target) || !this.masters.has(entry.recorded?.nodeAddress ?? '')) return [];
      this.dependents.delete(entry);
      const subject = { host: entry.address, name: entry.name, reason: `master, reaches the API through ${target}` };
      return this.builder.add({ kind: 'point-endpoint', ...subject, detail: 'at itself' }, after);
    });
  }

  /** Repairs balancers that an earlier run could not reach, and says which still cannot be. */
  finish(after: Dependencies): void {
    if (this.endpoint.kind === 'external') {
      const masters = formatList([...this.masters.keys()], 7);
      if (this.hasChanged)
        this.builder.warn(`${this.endpoint.address} is yours to keep up. It must now lead to ${masters}.`);
      return;
    }
    if (this.input.request.kind !== 'clusterfile' && !this.hasChanged) return;
    this.update(after);
    const stale = this.allWorkers.filter(
      ({ access, recorded }) =>
        access !== 'logged-in' &&
        (recorded?.balancer ? !sameMasters(recorded.balancer, this.current) : this.hasChanged),
    );
    if (stale.length === 0) return;
    const names = formatList(stale.map(({ name }) => name));
    this.builder.warn(
      `The balancer on ${names} cannot be reached, so its list of masters is stale. A later apply repairs it.`,
    );
  }

  private get key(): string | undefined {
    const balancer = balancerFor(this.endpoint, this.current);
    return balancer && keyOf(balancer);
  }
}

export function sameMasters(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((master) => b.includes(master));
}

function keyOf({ image, masters }: Balancer): string {
  return [image, ...[...masters].sort()].join(' ');
}
