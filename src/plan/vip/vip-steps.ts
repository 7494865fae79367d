import { advice, muster } from '../../model/advice.js';
import { isInService } from '../../model/record.js';
import type { ApiVip } from '../../model/settings.js';
import { isSameVip, type VipConfig, vipMark } from '../../model/vip.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { describeAccess } from '../inventory/explain.js';
import { type Inventory, isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

interface Master {
  readonly entry: MatchedHost;
  readonly nodeAddress: string;
  readonly isReachable: boolean;
  /** The configuration that its keepalived will run with once `step` is done. Without one, it does not run. */
  mark?: string;
  /** It has our files, whether or not keepalived runs. */
  hasFiles: boolean;
  step?: PendingStep;
}

/** Tracks the masters through a plan, and adds a step for each one whose keepalived has other peers or another VIP. */
export class VipSteps {
  private readonly masters = new Map<string, Master>();
  private readonly steps: PendingStep[] = [];
  private hasChanged = false;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    { entries }: Inventory,
    private readonly vip: ApiVip | undefined,
    private readonly leaving: ReadonlySet<MatchedHost> = new Set(),
  ) {
    const serving = entries.flatMap((entry) =>
      isMaster(entry) && entry.recorded && isInService(entry.recorded) ? [{ entry, ...entry.recorded }] : [],
    );
    const { observed, record } = input;
    const assumed = observed.assumed ? record.apiVip && vipMark(configOf(record.apiVip, serving)) : undefined;
    for (const { entry, nodeAddress } of serving) {
      const { facts, access } = entry;
      const isReachable = access === 'logged-in';
      const mark = assumed ?? (facts?.vip?.isRunning ? (facts.marks?.vip ?? 'damaged') : undefined);
      // One that an earlier run has stopped is not started again on its way out.
      if (isReachable && leaving.has(entry) && mark === undefined) continue;
      this.masters.set(entry.address, { entry, nodeAddress, isReachable, mark, hasFiles: Boolean(mark ?? facts?.vip) });
    }
  }

  addMaster(entry: MatchedHost, nodeAddress: string, join: PendingStep): void {
    this.masters.set(entry.address, { entry, nodeAddress, isReachable: true, hasFiles: false, step: join });
    this.hasChanged = true;
  }

  /** So that a new master can take the VIP when an old one leaves. */
  shareWithNewMasters(): void {
    const all = [...this.masters.values()];
    if (this.vip && all.some(({ step }) => step) && all.some(({ entry }) => this.leaving.has(entry))) this.update([]);
  }

  /** For a master whose removal is called off. */
  keepMaster(): void {
    this.hasChanged = true;
  }

  /** Returns the step after which the master no longer holds the VIP. A forced removal does not log in. */
  removeMaster({ address }: MatchedHost, isForced: boolean, after: Dependencies): PendingStep | undefined {
    const master = this.masters.get(address);
    this.masters.delete(address);
    this.hasChanged = true;
    if (!master?.isReachable || master.mark === undefined || isForced) return undefined;
    const target = stepTarget(master.entry, 'to be removed');
    return this.add({ kind: 'release-vip', ...target, detail: 'leave the VIP to the other masters' }, [
      after,
      [...this.steps],
    ]);
  }

  /** Only a command that applies the Clusterfile, or changes the masters, touches the ones that stay. */
  finish(after: Dependencies): void {
    if (this.hasChanged || (this.input.request.kind === 'clusterfile' && !this.awaitsRollout)) this.update(after);
  }

  /** Gives each master the VIP and the current list of masters, or takes the VIP off. */
  update(after: Dependencies): void {
    const all = [...this.masters.values()];
    const reachable = all.filter(({ isReachable }) => isReachable);
    const earlier = [after, all.map(({ step }) => step), [...this.steps]];
    if (!this.vip) return this.takeOff(reachable, earlier);

    const config = configOf(this.vip, all);
    const stale = reachable.filter(({ mark }) => mark !== vipMark(config));
    // A master that starts before the holder sends it adverts would take the address too.
    const reloads = stale.filter(({ mark }) => mark !== undefined).map((each) => this.configure(each, config, earlier));
    const starts = this.withoutUnsafeStarts(stale.filter(({ mark }) => mark === undefined)).map((each) =>
      this.configure(each, config, [earlier, reloads]),
    );
    const running = reachable.filter(({ mark }) => mark !== undefined).map(({ entry }) => entry);
    if (running[0] === undefined || reloads.length + starts.length === 0) return;
    const action = {
      kind: 'confirm-vip',
      address: config.address,
      hosts: running.map(({ address }) => address),
    } as const;
    const detail = `one master answers at ${config.address}`;
    this.add({ ...action, ...stepTarget(running[0], 'shares the VIP'), detail }, [reloads, starts]);
  }

  /** The VIP on record is about to be replaced, so there is no use in repairing it. */
  private get awaitsRollout(): boolean {
    return !isSameVip(this.vip, this.input.desired.settings.apiVip);
  }

  /** A master that we cannot log in to may hold the VIP, and cannot be told of a new peer. */
  private withoutUnsafeStarts(starting: readonly Master[]): readonly Master[] {
    const silent = [...this.masters.values()].find(
      ({ isReachable, entry }) => !isReachable && entry.access === 'no-login',
    );
    const joining = starting.filter(({ step }) => step);
    if (!silent || joining.length === 0) return starting;
    this.builder.warn(
      advice`${formatList(joining.map(({ entry }) => entry.name))} cannot share the VIP until ${silent.entry.name} is told: ${describeAccess(silent.entry)}. When it is back, run: ${muster('apply')}`,
    );
    return starting.filter((master) => !joining.includes(master));
  }

  private configure(master: Master, config: VipConfig, after: Dependencies): PendingStep {
    const others = [...this.masters.values()].filter((each) => each !== master).map(({ entry }) => entry.name);
    const detail = `keepalived for ${config.address}, ${others.length > 0 ? `with ${formatList(others, 7)}` : 'alone'}`;
    const target = stepTarget({ ...master.entry, role: 'master' }, 'shares the VIP');
    master.step = this.add({ kind: 'configure-vip', config, ...target, detail }, after);
    master.mark = vipMark(config);
    master.hasFiles = true;
    return master.step;
  }

  private takeOff(masters: readonly Master[], after: Dependencies): void {
    // The record must let go of it even if no master has our files.
    const due = masters.filter(({ hasFiles }) => hasFiles || this.input.record.apiVip);
    for (const { entry } of due) {
      const target = stepTarget(entry, 'apiVip has left the Clusterfile');
      this.add({ kind: 'remove-vip', ...target, detail: 'stop keepalived, and take it off the host' }, after);
    }
  }

  private add(body: PendingStep['body'], after: Dependencies): PendingStep {
    const step = this.builder.add(body, after);
    this.steps.push(step);
    return step;
  }
}

function configOf(vip: ApiVip, masters: readonly { readonly nodeAddress: string }[]): VipConfig {
  return { ...vip, masters: masters.map(({ nodeAddress }) => nodeAddress).sort() };
}
