import { advice, muster } from '../../model/advice.js';
import { isInMaintenance } from '../../model/downtime.js';
import { isNodeUp } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import { formatDuration } from '../../util/duration.js';
import { sortBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, HostWork, PendingStep, PlanBuilder } from '../builder.js';
import { describeAccess } from '../inventory/explain.js';
import { type Inventory, isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { assessDrains, describeDrain, describeUncordon, planRolling } from '../rollout/rolling.js';
import { findDependence } from '../safety/absence.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkImpact, drainConsents } from '../workloads/drain-impact.js';
import { cannotDoWithout, checkSettled, listSingleDuties } from './checks.js';
import { cannotTell, type RebootChoice, warnOfChoice } from './reboot-choice.js';

export interface RebootOrder {
  readonly choice: RebootChoice;
  readonly ifRequired: boolean;
  readonly bootTimeoutMs: number;
  /** Set if there is a command to run. */
  readonly runTimeoutMs?: number;
  readonly maxUnavailable?: number;
}

/** Masters one at a time, then workers in batches. If one host is refused, none is touched. It needs `observed.boots`. */
export function planReboot(input: PlanInput, order: RebootOrder): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) => {
    warnOfChoice(order.choice, input.record, builder);
    new Reboots(builder, input, inventory, order).plan();
  });
}

class Reboots {
  private readonly down: readonly MatchedHost[];

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly inventory: Inventory,
    private readonly order: RebootOrder,
  ) {
    this.down = inventory.entries.filter(({ recorded, node }) => recorded?.phase === 'joined' && !isNodeUp(node));
  }

  plan(): void {
    const { builder, input, inventory, order } = this;
    const chosen = inventory.entries.filter(({ address }) => order.choice.hosts.includes(address));
    const content = chosen.filter((entry) => this.needsNothing(entry));
    if (content.length > 0) builder.warn(`No reboot is required on ${formatList(content.map(({ name }) => name))}.`);

    // What an earlier run has begun goes first, and then what is down already, so that no two are down by our doing.
    const rank = (entry: MatchedHost): number =>
      this.isUnderWay(entry)
        ? 0
        : this.down.includes(entry) || entry.member?.healthy === false
          ? 1
          : isBegun(entry)
            ? 2
            : 3;
    const hosts = sortBy(
      chosen.filter((entry) => !content.includes(entry)),
      rank,
    );
    for (const [index, entry] of hosts.entries()) {
      for (const problem of this.check(entry, hosts.slice(0, index))) builder.block(entry.address, problem);
    }
    if (builder.blockedHosts.length > 0) return;

    const planHost = (entry: MatchedHost, after: Dependencies): PendingStep | undefined => this.add(entry, after);
    planRolling(input, hosts, { batchSize: order.maxUnavailable, planHost });
    const others = this.down.filter((entry) => !hosts.includes(entry) && !isInMaintenance(entry.recorded));
    if (hosts.length > 0 && others.length > 0)
      builder.warn(`Down already, and not waited for: ${formatList(others.map(({ name }) => name))}.`);
  }

  /** A command may make a reboot necessary, so with one, a host is asked only after it. */
  private needsNothing(entry: MatchedHost): boolean {
    const { ifRequired, runTimeoutMs } = this.order;
    const isRequired = this.input.observed.boots?.get(entry.address)?.isRebootRequired;
    return ifRequired && runTimeoutMs === undefined && isRequired === false && !isBegun(entry);
  }

  /** An earlier run has told it to reboot, and it is not known to be still running as before. */
  private isUnderWay({ address, recorded }: MatchedHost): boolean {
    const begun = recorded?.reboot?.begun;
    const boot = this.input.observed.boots?.get(address);
    return begun !== undefined && (boot?.id !== begun.bootId || boot.isEnding);
  }

  private check(entry: MatchedHost, earlier: readonly MatchedHost[]): Problem[] {
    const { input, order } = this;
    const { address, name, access } = entry;
    const unsettled = checkSettled(entry);
    if (unsettled) return [unsettled];
    if (this.isUnderWay(entry) && ['logged-in', 'no-login', 'dead'].includes(access)) return [];
    if (access !== 'logged-in') return [cannotReach(entry)];
    if (order.ifRequired && input.observed.boots?.get(address)?.isRebootRequired === undefined)
      return [cannotTell(name)];

    const absence = { going: [address], back: earlier.map((each) => each.address) };
    const dependence = isMaster(entry) && findDependence(input.record, input.observed, absence);
    // With too few masters there is no better time, so the plan states the outage instead.
    if (dependence && dependence.missing.length > 0) return [cannotDoWithout([name], dependence)];
    const impact = assessDrains(input, [entry]).get(name);
    return impact ? checkImpact(name, impact, drainConsents(input)) : [];
  }

  private add(entry: MatchedHost, after: Dependencies): PendingStep | undefined {
    const { builder, input, order } = this;
    const isUnderWay = this.isUnderWay(entry);
    const target = stepTarget(entry, isUnderWay ? 'was told to reboot by an earlier run' : 'to be rebooted');
    const works: HostWork[] = [
      ...(isUnderWay ? [] : this.takeDown(entry)),
      { kind: 'await-host', timeoutMs: order.bootTimeoutMs, detail: 'until it serves again' },
      { ...describeUncordon(entry), endsReboot: true },
    ];
    if (entry.recorded && !isUnderWay)
      for (const duty of listSingleDuties(entry.recorded, input.record)) builder.warn(duty);
    return works.reduce<PendingStep | undefined>(
      (last, work) => builder.add({ ...work, ...target }, last ? [last] : after),
      undefined,
    );
  }

  /** The hosts that an earlier run has left halfway go first, and so take pods again. */
  private get afterEarlierRun(): PlanInput {
    const { observed } = this.input;
    const begun = this.inventory.entries.filter(
      (entry) => isBegun(entry) && this.order.choice.hosts.includes(entry.address) && !entry.recorded?.maintenance,
    );
    const nodes = observed.api?.nodes.map((node) => {
      const removal = begun.find((entry) => entry.node === node)?.recorded?.removal;
      const taints = node.taints.filter(({ key }) => !key.startsWith('node.kubernetes.io/'));
      return removal?.ourCordon ? { ...node, ready: true, cordoned: false, taints } : node;
    });
    return { ...this.input, observed: { ...observed, api: observed.api && nodes && { ...observed.api, nodes } } };
  }

  private takeDown(entry: MatchedHost): HostWork[] {
    const { bootTimeoutMs, runTimeoutMs, ifRequired } = this.order;
    // A reboot that was recorded follows a command that has run, and was found to be required.
    const isPrepared = entry.recorded?.reboot?.begun !== undefined;
    const asks = ifRequired && !isPrepared;
    const limit = `it has ${formatDuration(bootTimeoutMs)} to come back`;
    return [
      { kind: 'check-health', down: this.down.map(({ address }) => address), detail: '' },
      { kind: 'cordon', stays: true, operation: 'reboot', detail: '' },
      describeDrain(assessDrains(this.afterEarlierRun, [entry]).get(entry.name)),
      ...(runTimeoutMs === undefined || isPrepared ? [] : [describeCommand(runTimeoutMs)]),
      {
        kind: 'reboot',
        timeoutMs: bootTimeoutMs,
        ...(asks && { ifRequired: true }),
        detail: asks && runTimeoutMs !== undefined ? `only if it then asks for one; ${limit}` : limit,
      },
    ];
  }
}

function isBegun({ recorded }: MatchedHost): boolean {
  return recorded?.cordonedFor === 'reboot' || recorded?.reboot?.begun !== undefined;
}

function describeCommand(timeoutMs: number): HostWork {
  return { kind: 'run-command', timeoutMs, detail: `that of --run, for ${formatDuration(timeoutMs)} at most` };
}

function cannotReach(entry: MatchedHost): Problem {
  return {
    code: 'unreachable',
    message: `${entry.name} cannot be rebooted: ${describeAccess(entry)}. No host was touched.`,
    next: advice`Bring it back, or name the other hosts. --all skips it after: ${muster('node maintenance', entry.address)}`,
  };
}
