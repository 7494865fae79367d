import { advice, muster } from '../../model/advice.js';
import { majorityOf } from '../../model/majority.js';
import { isInService } from '../../model/record.js';
import { isSameVip } from '../../model/vip.js';
import { formatList, roleWord } from '../../util/words.js';
import type { Dependencies, HostWork, PendingStep, PlanBuilder } from '../builder.js';
import { addEndpointSteps } from '../endpoint/endpoint-steps.js';
import { isEndpointGone } from '../endpoint/wanted-endpoint.js';
import { describeAccess } from '../inventory/explain.js';
import { isMissing } from '../inventory/host-state.js';
import {
  type Inventory,
  isMaster,
  isWorking,
  type MatchedHost,
  stepTarget,
  type WorkingHost,
} from '../inventory/match-hosts.js';
import { BalancerSteps } from '../membership/balancers.js';
import type { PlanInput } from '../plan-input.js';
import { FirewallSteps } from '../setup/firewalls.js';
import { VipSteps } from '../vip/vip-steps.js';
import { describeMove, hasNewFiles, movingHosts } from './moving-hosts.js';

/** Makes the cluster follow the hosts that have a new node address. The record has that address from the start. */
export class MoveSteps {
  private readonly moving: readonly WorkingHost[];
  private readonly movingMasters: readonly WorkingHost[];
  private readonly masters: readonly MatchedHost[];
  private readonly hasOwnEtcd: boolean;
  private readonly isApiUp: boolean;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly inventory: Inventory,
  ) {
    const { record, observed } = input;
    this.moving = movingHosts(input, inventory);
    this.movingMasters = this.moving.filter(isMaster);
    this.masters = inventory.entries.filter(
      (entry) => isMaster(entry) && entry.recorded && isInService(entry.recorded),
    );
    this.hasOwnEtcd = !record.identity?.externalEtcd;
    this.isApiUp = observed.api !== undefined && (!this.hasOwnEtcd || observed.etcd?.quorum === true);
  }

  add(): void {
    const { builder } = this;
    builder.continueAfter(this.saveEtcd());
    if (this.movingMasters.length > 0 && this.input.record.caRotation?.phase === 'issuing')
      builder.warn(
        'A master that moves gets its API certificate from the new CA, so clients that know only the old one fail there.',
      );
    if (this.lacksMasters) return this.prepareMasters();

    this.updateFirewalls();
    this.pointAtRegistry();
    builder.continueAfter(builder.steps);
    const masters = this.isApiUp ? this.moveMastersInTurn() : this.moveMastersTogether();
    const workers = this.moving.filter((entry) => !isMaster(entry));
    const moved = new Map(workers.map((entry) => [entry.address, this.moveHost(entry, this.isApiUp ? [] : masters)]));
    if (this.movingMasters.length > 0) {
      this.updateBalancers(masters, moved);
      this.updateVip(masters);
    }

    // No Node can report through an endpoint that is gone.
    if (this.changesEndpoint && !addEndpointSteps(builder, this.input, this.inventory)) return;
    builder.continueAfter(builder.steps);
    for (const entry of this.moving) {
      const detail = "wait for its Node, and restart its DaemonSets' pods that use the host's network";
      this.step(entry, { kind: 'finish-move', detail });
    }
  }

  private get changesEndpoint(): boolean {
    return isEndpointGone(this.input) || this.input.record.endpointChange?.behind !== undefined;
  }

  private get lacksMasters(): boolean {
    const present = this.masters.filter((entry) => !isMissing(entry));
    return !this.isApiUp && this.hasOwnEtcd && present.length < majorityOf(this.masters.length);
  }

  /** Without a quorum etcd serves no snapshot, so each master that is about to change keeps a copy of its data. */
  private saveEtcd(): Dependencies {
    const [first] = this.moving;
    if (!this.hasOwnEtcd || !first) return [];
    if (this.isApiUp) {
      const detail = 'save an encrypted snapshot first';
      return this.moving.some(hasNewFiles) ? [] : [this.step(first, { kind: 'etcd-snapshot', detail })];
    }
    const detail = "stop its control plane, and keep a copy of etcd's data there until the move is done";
    return this.movingMasters
      .filter((entry) => !hasNewFiles(entry))
      .map((entry) => this.step(entry, { kind: 'copy-etcd-data', role: 'master', detail }));
  }

  /** Too few masters answer for a quorum. Those that do get their files, which `etcd recover` would need too. */
  private prepareMasters(): void {
    for (const entry of this.movingMasters) this.moveHost(entry, []);
    for (const entry of this.masters.filter(isMissing)) {
      this.builder.block(entry.address, {
        code: 'no-quorum',
        message: `etcd has no quorum without ${entry.name}, so the move cannot finish: ${describeAccess(entry)}.`,
        next: advice`If it has moved too, run: ${muster('node move', entry.name, '--to', 'ADDRESS')}\nOtherwise bring it back, and run: ${muster('apply')}`,
      });
    }
  }

  private updateFirewalls(): void {
    const { builder, input, inventory } = this;
    new FirewallSteps(builder, { ...input, request: { kind: 'clusterfile' } }, []).finish(inventory);
  }

  private pointAtRegistry(): void {
    const { registry } = this.input.record;
    if (!registry || !this.moving.some(({ address }) => address === registry.address)) return;
    for (const host of this.inventory.entries.filter(isWorking)) {
      if (host.facts.resolves?.[registry.domain] === registry.target) continue;
      const target = stepTarget(host, "needs the registry's address");
      this.builder.add({ kind: 'point-registry', ...target, detail: registry.domain });
    }
  }

  private moveMastersInTurn(): Dependencies {
    return this.movingMasters.reduce<Dependencies>(
      (before, entry) => this.updateMember(entry, [before, this.moveHost(entry, before)]),
      [],
    );
  }

  /** Every member keeps its own log and its ID, so no write is lost. The detours only let them find each other. */
  private moveMastersTogether(): Dependencies {
    this.builder.warn('The API stays down until the masters serve at their new addresses. No write is lost.');
    const started = this.movingMasters.map((entry) => {
      const moved = this.moveHost(entry, []);
      const others = this.hasOwnEtcd ? this.movingMasters.filter((other) => other !== entry) : [];
      const detours = others.flatMap(({ recorded: { movedFrom = [], nodeAddress: to } }) =>
        movedFrom.map((from) => ({ from, to })),
      );
      if (detours.length === 0) return moved;
      const detail = `lead its etcd to ${formatList(others.map(({ name }) => name))}, with temporary iptables rules`;
      return this.step(entry, { kind: 'etcd-detour', role: 'master', detours, detail }, [moved]);
    });
    return this.movingMasters.reduce<Dependencies>((before, entry) => this.updateMember(entry, before), started);
  }

  private moveHost(entry: WorkingHost, after: Dependencies): PendingStep | undefined {
    if (hasNewFiles(entry)) return undefined;
    const detail = isMaster(entry)
      ? 'new certificates and manifests; restart its control plane'
      : 'give its kubelet the new address; its Node and pods stay';
    const action = { kind: 'move-host', role: entry.role, ...(!this.isApiUp && { withoutApi: true }) } as const;
    return this.step(entry, { ...action, detail, pointOfNoReturn: true }, after);
  }

  /** etcd takes one change of its members at a time. */
  private updateMember(entry: WorkingHost, after: Dependencies): Dependencies {
    const { memberId, movedFrom = [] } = entry.recorded;
    const isUpToDate = this.isApiUp && !entry.member?.peerUrls.some((url) => hasAnyHost(url, movedFrom));
    if (memberId === undefined || isUpToDate) return after;
    const detail = `${memberId} gets a new peer URL`;
    return [this.step(entry, { kind: 'etcd-member-update', memberId, detail }, after)];
  }

  /** `moved` has the step that moves each worker. */
  private updateBalancers(after: Dependencies, moved: ReadonlyMap<string, PendingStep | undefined>): void {
    const { builder, input, masters } = this;
    const workers = this.inventory.entries.filter(({ recorded }) => recorded?.role === 'node' && isInService(recorded));
    const balancers = new BalancerSteps(builder, input, masters, workers);
    for (const worker of workers) balancers.updateWorker(worker, [after, moved.get(worker.address)]);
    for (const master of masters.filter(({ recorded }) => !recorded?.movedFrom)) balancers.updateMaster(master, after);
    balancers.finish(after);

    const { endpoint } = input.record.identity ?? {};
    const addresses = masters.flatMap(({ recorded }) => recorded?.nodeAddress ?? []);
    if (endpoint && !this.changesEndpoint)
      builder.warn(`muster does not manage ${endpoint}. Make it lead to ${formatList(addresses, 7)}.`);
  }

  /** A VIP that the Clusterfile changes, as it must on another subnet, is the next apply's work. */
  private updateVip(after: Dependencies): void {
    const { builder, input, inventory } = this;
    const { apiVip } = input.record;
    if (apiVip && isSameVip(apiVip, input.desired.settings.apiVip))
      new VipSteps(builder, input, inventory, apiVip).update(after);
  }

  private step(entry: WorkingHost, work: HostWork, after: Dependencies = []): PendingStep {
    const reason = `${roleWord(entry.role)}; ${describeMove(entry)}`;
    return this.builder.add({ ...work, host: entry.address, name: entry.name, reason }, after);
  }
}

export function hasAnyHost(url: string, addresses: readonly string[]): boolean {
  return addresses.includes(new URL(url).hostname.replace(/^\[|\]$/g, ''));
}
