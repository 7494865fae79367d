import { advice } from '../../model/advice.js';
import { endpointOf } from '../../model/api-endpoint.js';
import { certSans, ENDPOINT_NAME } from '../../model/kubeadm.js';
import type { Problem } from '../../model/problem.js';
import { type ClusterIdentity, isInService } from '../../model/record.js';
import { formatList } from '../../util/words.js';
import type { HostWork, PlanBuilder } from '../builder.js';
import { describeAccess, forceIfGone, inMaintenance } from '../inventory/explain.js';
import { hasLostData, isMissing } from '../inventory/host-state.js';
import {
  type Inventory,
  isMaster,
  isWorking,
  type MatchedHost,
  stepTarget,
  type WorkingHost,
} from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { planRolling } from '../rollout/rolling.js';
import { hostOf, isEndpointGone, wantedEndpoint } from './wanted-endpoint.js';

/**
 * Moves every host to the Clusterfile's endpoint, after all the steps so far. A host that missed
 * the change would be cut off when the old endpoint goes, so with one that is down it adds none, and returns false.
 */
export function addEndpointSteps(builder: PlanBuilder, input: PlanInput, { entries }: Inventory): boolean {
  const { identity } = input.record;
  const missing = entries.filter((entry) => entry.recorded && isInService(entry.recorded) && isMissing(entry));
  for (const entry of missing) builder.block(entry.address, cannotChange(entry));
  if (missing.length > 0 || !identity) return false;
  new EndpointSteps(builder, input, identity, entries.filter(isWorking)).add();
  return true;
}

function cannotChange(entry: MatchedHost): Problem {
  if (entry.leftAlone) return inMaintenance(entry, 'The endpoint does not change without it');
  const why = hasLostData(entry) ? 'its Kubernetes files are gone' : describeAccess(entry);
  return {
    code: 'not-fit-for-rollout',
    message: `${entry.name}: ${why}. The endpoint does not change while a host is down.`,
    next: advice`Bring it back, or ${forceIfGone(entry)}`,
  };
}

class EndpointSteps {
  private readonly wanted: string | undefined;
  private readonly from: string;
  private readonly to: string;
  private readonly masters: readonly WorkingHost[];
  /** The host part of every endpoint that is or was in use. */
  private readonly names: readonly string[];
  /** How many of the plan's steps the current phase follows. */
  private ordered = 0;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly identity: ClusterIdentity,
    private readonly hosts: readonly WorkingHost[],
  ) {
    this.wanted = wantedEndpoint(input);
    this.from = endpointOf(identity);
    this.to = endpointOf({ ...identity, endpoint: this.wanted });
    this.masters = hosts.filter(isMaster);
    const earlier = input.record.endpointChange?.names ?? [];
    this.names = [...new Set([...earlier, ...[this.from, this.to].flatMap((each) => hostOf(each) ?? [])])];
  }

  add(): void {
    const isNew = this.wanted !== this.identity.endpoint;
    const behind = isNew ? this.hosts.map(({ name }) => name) : this.input.record.endpointChange?.behind;
    const due = this.hosts.filter(({ name }) => behind?.includes(name));
    if (isNew) {
      this.phase(() => this.saveEtcd());
      this.phase(() => this.certify());
      if (this.wanted === undefined) this.phase(() => this.setUpOwnEndpoint());
    }
    this.phase(() => this.onEach(due, { kind: 'check-endpoint', endpoint: this.to, detail: `it reaches ${this.to}` }));
    if (due.length > 0) {
      this.phase(() => this.store());
      this.phase(() => this.switchHosts(due));
    }
    this.phase(() => this.retire());
    this.phase(() => this.onCluster({ kind: 'finish-endpoint', detail: 'record that the change is done' }));
  }

  /** Its steps follow all earlier ones. */
  private phase(addSteps: () => void): void {
    const { builder } = this;
    if (builder.steps.length > this.ordered) builder.continueAfter(builder.steps.slice(this.ordered));
    this.ordered = builder.steps.length;
    addSteps();
  }

  /** A host's move, which may be the cause of this change, has saved etcd itself. */
  private saveEtcd(): void {
    const hasBegun = Boolean(this.input.record.endpointChange?.names.length) || isEndpointGone(this.input);
    if (hasBegun || this.identity.externalEtcd) return;
    this.onEach(this.masters.slice(0, 1), { kind: 'etcd-snapshot', detail: 'save an encrypted snapshot first' });
  }

  private certify(): void {
    const detail = `an API certificate for ${formatList(this.names, 7)}`;
    this.onEach(this.masters, { kind: 'certify-endpoint', names: this.names, detail });
  }

  private setUpOwnEndpoint(): void {
    this.onEach(this.masters, { kind: 'point-endpoint', detail: `${hostOf(this.to)} at itself` });
    const masters = this.masters.map(({ recorded }) => recorded.nodeAddress);
    const names = this.masters.map(({ name }) => name);
    this.onEach(this.workers, { kind: 'balancer', masters, detail: `lead to ${formatList(names, 7)}` });
  }

  private store(): void {
    const detail = `${this.to} in kubeadm-config, kube-proxy and cluster-info`;
    this.onCluster({ kind: 'store-endpoint', endpoint: this.wanted, detail, pointOfNoReturn: true });
  }

  private switchHosts(hosts: readonly WorkingHost[]): void {
    const work = { kind: 'switch-endpoint', detail: 'its kubeconfigs; restart its kubelet and kube-proxy' } as const;
    planRolling(this.input, hosts, {
      planHost: (entry, after) => this.builder.add({ ...work, ...stepTarget(entry, this.reason) }, after),
    });
  }

  private retire(): void {
    const old = this.names.filter((name) => name !== hostOf(this.to));
    const kept = old.filter((name) => certSans(this.input.desired.kubeadm).includes(name));
    const removesOwn = old.includes(this.identity.endpointName ?? ENDPOINT_NAME);
    const dropped = old.filter((name) => !kept.includes(name));
    const action = { kind: 'retire-endpoint', kept, removesOwn } as const;
    if (dropped.length > 0 || removesOwn)
      this.onEach(this.masters, { ...action, detail: `no longer serve as ${formatList(dropped) || 'the endpoint'}` });
    if (removesOwn) this.onEach(this.workers, { ...action, detail: 'take its balancer away' });

    const isStillServed = (name: string): boolean => this.masters.some(({ recorded }) => recorded.nodeAddress === name);
    const ending = dropped.filter((name) => name !== ENDPOINT_NAME && !isStillServed(name));
    if (ending.length > 0 && this.from !== this.to && !isEndpointGone(this.input)) {
      this.builder.warn(
        `${formatList(ending)} stops working at the end, for your own kubeconfigs and for any pod that names it, such as ` +
          "a pod network's agent. To keep it, list it in apiServer.certSANs.",
      );
    }
  }

  private get workers(): WorkingHost[] {
    return this.hosts.filter((entry) => !isMaster(entry));
  }

  private get reason(): string {
    return this.from === this.to
      ? `the endpoint is ${this.to}`
      : `the endpoint changes from ${this.from} to ${this.to}`;
  }

  private onEach(hosts: readonly WorkingHost[], work: HostWork): void {
    for (const entry of hosts) this.builder.add({ ...work, ...stepTarget(entry, this.reason) });
  }

  private onCluster(work: HostWork): void {
    const host = this.masters[0]?.address ?? '';
    this.builder.add({ ...work, host, name: this.input.record.name, reason: 'the whole cluster' });
  }
}
