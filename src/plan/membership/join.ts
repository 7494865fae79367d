import { filesFor } from '../../model/files.js';
import { formatTaint, groupOf } from '../../model/group.js';
import type { Problem } from '../../model/problem.js';
import type { Joining, Step, StepTarget } from '../../model/step.js';
import { sortBy } from '../../util/group.js';
import type { Dependencies, PendingStep } from '../builder.js';
import { startServicesForJoin } from '../drift/host.js';
import { awaitsConfirmation } from '../inventory/host-state.js';
import { stepTarget } from '../inventory/match-hosts.js';
import { NO_MASTER } from '../safety/cluster-guards.js';
import { planWipe } from '../safety/wipe-scope.js';
import type { JoiningChange, MembershipChange } from './change.js';
import { PrePulls } from './pre-pulls.js';
import { addPreparationSteps } from './prepare.js';
import type { Projection } from './projection.js';

const SOFTWARE_STEPS: readonly Step['kind'][] = ['install-release', 'upload', 'install'];

/** Adds joins: side by side, with the masters taking turns at etcd. */
export class JoinSteps {
  readonly steps: PendingStep[] = [];
  private readonly prePulls: PrePulls;
  private init?: PendingStep;
  /** The addresses of those that join, in order. */
  private readonly masters: string[] = [];

  constructor(private readonly projection: Projection) {
    this.prePulls = new PrePulls(projection);
  }

  /** Checks the join against etcd as the steps so far leave it. */
  refusal({ entry, join }: MembershipChange): Problem | undefined {
    return join?.role === 'master' ? this.projection.etcd.checkAddition(entry.name, entry.member) : undefined;
  }

  /** The new hosts, and those that `rejoin` after the given steps. */
  addAll(changes: readonly MembershipChange[], rejoin: ReadonlyMap<JoiningChange, Dependencies>): void {
    const { balancers, etcd } = this.projection;
    const joining = [...changes.filter((change) => change.kind === 'join'), ...rejoin.keys()];
    for (const change of sortBy(joining, joinRank)) this.add(change, rejoin.get(change) ?? []);
    if (this.masters.length > 0) balancers.update(etcd.settled);
    this.installInOrderOfNeed();
  }

  add(change: JoiningChange, after: Dependencies): void {
    const { entry, join } = change;
    const { builder, balancers, hooks, images } = this.projection;
    const hasNoApi = !this.clusterExists || balancers.hasNoMasters;
    const refusal = join.role === 'node' && hasNoApi ? NO_MASTER : this.refusal(change);
    if (refusal) return builder.block(entry.address, refusal);

    const target = stepTarget({ ...entry, role: join.role }, join.reason);
    const hooked = this.hasRunKubeadm(change)
      ? this.restart(change, target, after)
      : hooks.beforeJoin(join.role, target, after);
    const prepared = addPreparationSteps(change, target, this.projection, images.beforeJoin(entry, target, hooked));
    const step =
      join.role === 'master' ? this.addMaster(change, target, prepared) : this.addWorker(change, target, prepared);
    hooks.afterJoin(join.role, target, [images.afterJoin(change, target, step)]);
    this.steps.push(step);
  }

  /**
   * A new cluster needs its first master first, and its second one next. The others have that time to install, and
   * virtual machines may share a disk and CPUs.
   */
  private installInOrderOfNeed(): void {
    const { builder } = this.projection;
    if (!this.init) return;
    const leading = this.masters.slice(0, 2);
    const lastLeading = new Map<string, PendingStep>();
    for (const step of builder.steps.filter(({ body }) => SOFTWARE_STEPS.includes(body.kind))) {
      const before = lastLeading.get(step.body.kind);
      if (before) builder.takeTurnAfter(step, before);
      if (leading.includes(step.body.host)) lastLeading.set(step.body.kind, step);
    }
  }

  private get clusterExists(): boolean {
    return this.projection.input.record.identity !== undefined || this.init !== undefined;
  }

  private hasRunKubeadm({ entry, leave }: JoiningChange): boolean {
    return !leave && awaitsConfirmation(entry, this.projection.input.record);
  }

  private restart({ entry }: JoiningChange, target: StepTarget, after: Dependencies): Dependencies {
    const repair = startServicesForJoin(entry);
    return repair ? [this.projection.builder.add({ ...repair, ...target }, after)] : after;
  }

  private addWorker(change: JoiningChange, target: StepTarget, after: Dependencies): PendingStep {
    const { builder, balancers } = this.projection;
    const action = { kind: 'join', masters: balancers.current, ...joinFields(change) } as const;
    const step = builder.add({ ...action, ...target, detail: describeAddress(change), ...this.describeGroup(change) }, [
      this.undo(change, target, this.prePulls.add(change, target, this.init, after)),
      this.init,
    ]);
    balancers.addWorker(change.entry, step);
    return step;
  }

  private addMaster(change: JoiningChange, target: StepTarget, after: Dependencies): PendingStep {
    const { entry, join } = change;
    const { builder, etcd, balancers, vip, workingMasters } = this.projection;
    const isFirst = !this.clusterExists;
    const action = isFirst
      ? ({ kind: 'init', version: join.version } as const)
      : ({ kind: 'join', masters: [] } as const);
    const pulled = this.prePulls.add(change, target, this.init, after);
    // Undoing an earlier join may remove its member, which takes no turn.
    const alone = isFirst || entry.recorded?.phase === 'joining';
    const step = etcd.join(entry.name, entry.member, alone, (healthChange, lastChange) => {
      const summary = isFirst ? `Kubernetes ${join.version}`.trim() : healthChange;
      const detail = [summary, describeAddress(change)].filter(Boolean).join(', ');
      const body = { ...action, ...joinFields(change), ...target, detail, ...this.describeGroup(change) };
      return builder.add(body, this.undo(change, target, [pulled, lastChange]));
    });
    if (isFirst) this.init = step;
    this.masters.push(entry.address);
    balancers.addMaster(join.nodeAddress, entry.name);
    vip.addMaster(entry, join.nodeAddress, step);
    workingMasters.add(entry.address);
    return step;
  }

  private describeGroup(change: JoiningChange): Pick<Step, 'notes'> {
    const { desired, record } = this.projection.input;
    const group = groupOf(desired, { address: change.entry.address, ...joinFields(change) });
    const lines = [
      ['labels:', Object.entries(group.labels).map(([key, value]) => `${key}=${value}`)],
      ['taints:', group.taints.map(formatTaint)],
      ["its group's kubelet settings:", Object.keys(group.kubelet)],
      ['files:', filesFor(desired.settings, group).map(({ path }) => path)],
    ] as const;
    const notes = lines.flatMap(([name, items]) => (items.length > 0 ? `${name} ${items.join(', ')}` : []));
    const isEncrypted = record.identity ? record.encryption : desired.settings.encryptSecrets;
    if (isEncrypted && change.join.role === 'master') notes.push('gets the key that encrypts Secrets');
    return notes.length > 0 ? { notes } : {};
  }

  /** Wipes what an interrupted join has left. Returns what the new join must follow. */
  private undo(change: JoiningChange, target: StepTarget, after: Dependencies): Dependencies {
    const { builder } = this.projection;
    const { entry, leave } = change;
    if (leave || entry.recorded?.phase !== 'joining' || this.hasRunKubeadm(change)) return after;
    const detail = 'wipe what its join has left, unless that turns out to have finished';
    return [builder.add({ kind: 'undo-join', ...planWipe(entry), ...target, detail }, after)];
  }
}

/** Masters go before workers. Those that are half joined go first, and first of all a learner, which stops any other. */
function joinRank({ entry, join }: JoiningChange): number {
  if (join.role === 'node') return 4;
  if (entry.recorded?.phase !== 'joining') return 3;
  if (!entry.member) return 2;
  return entry.member.learner ? 0 : 1;
}

function joinFields({ entry, join }: JoiningChange): Joining {
  return { role: join.role, nodeAddress: join.nodeAddress, standsInFor: entry.wanted?.standsInFor };
}

function describeAddress({ entry, join }: JoiningChange): string {
  return join.nodeAddress === entry.address ? '' : `as ${join.nodeAddress}`;
}
