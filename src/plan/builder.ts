import { formatText, type Text } from '../model/advice.js';
import type { Problem } from '../model/problem.js';
import { isForcedOut } from '../model/record.js';
import type { Blocked, Plan, Step, StepAction, StepTarget } from '../model/step.js';
import { pluralise } from '../util/words.js';
import { hostName } from './inventory/match-hosts.js';
import type { PlanInput } from './plan-input.js';
import { formatHealthyVoters } from './safety/quorum.js';

/** The steps that one must follow. It is not read until the plan is finished, so a list in it may still grow. */
export type Dependencies = readonly (PendingStep | undefined | Dependencies)[];

/** A step, without the host that it is for. */
export type HostWork = StepAction & Pick<Step, 'detail' | 'notes' | 'pointOfNoReturn'>;

export interface PendingStep {
  readonly body: HostWork & StepTarget;
  readonly after: Dependencies;
}

/** Collects the steps, refusals and warnings of one plan. Steps get their numbers at the end. */
export class PlanBuilder {
  private readonly sections: PendingStep[][] = [[]];
  private readonly blocked: Blocked[] = [];
  private readonly warnings = new Map<string, Text>();
  private readonly followed = new Map<PendingStep, Dependencies>();
  private readonly awaited = new Map<PendingStep, Dependencies>();
  private readonly turns = new Map<PendingStep, PendingStep>();

  private afterAll: Dependencies = [];

  constructor(private readonly input: PlanInput) {}

  get steps(): PendingStep[] {
    return this.sections.flat();
  }

  get blockedHosts(): string[] {
    return this.blocked.map(({ host }) => host);
  }

  /** Every step that is added from now on follows these. */
  continueAfter(steps: Dependencies): void {
    this.afterAll = steps;
  }

  /** The first of the steps that `addSteps` would add. This plan gets only its refusals. */
  preview(addSteps: (builder: PlanBuilder) => void): PendingStep | undefined {
    const trial = new PlanBuilder(this.input);
    addSteps(trial);
    this.blocked.push(...trial.blocked);
    return trial.steps[0];
  }

  get hasSteps(): boolean {
    return this.sections.some((steps) => steps.length > 0);
  }

  add(body: PendingStep['body'], after: Dependencies = []): PendingStep {
    const step = { body, after: [after, this.afterAll] };
    this.sections.at(-1)?.push(step);
    return step;
  }

  /** What `addSteps` adds comes before all the steps so far, and follows none of them. */
  addFirst(addSteps: () => void): void {
    const { afterAll } = this;
    const first: PendingStep[] = [];
    this.sections.push(first);
    this.afterAll = [];
    addSteps();
    this.sections.unshift(...this.sections.splice(this.sections.indexOf(first)));
    this.afterAll = afterAll;
  }

  /** Makes a step that is in the plan follow these earlier ones too. */
  follow(step: PendingStep, earlier: Dependencies): void {
    this.followed.set(step, [this.followed.get(step), earlier]);
  }

  /** The same, but it only waits for them to end. */
  followEvenIfFailed(step: PendingStep, earlier: Dependencies): void {
    this.awaited.set(step, [this.awaited.get(step), earlier]);
  }

  /** See `Step.turnAfter`. */
  takeTurnAfter(step: PendingStep, earlier: PendingStep): void {
    this.turns.set(step, earlier);
  }

  /** Keeps this place in the order for steps that are not known yet. */
  reserve(): PendingStep[] {
    const reserved: PendingStep[] = [];
    this.sections.push(reserved, []);
    return reserved;
  }

  block(host: string, { code, message, next }: Problem): void {
    this.blocked.push({ host, name: hostName(this.input, host), code, message, next });
  }

  /** For a problem that is no one host's. It is filed under `host` only because the JSON needs one. */
  blockCluster(host: string, { code, message, next }: Problem): void {
    this.blocked.push({ host, wholeCluster: true, code, message, next });
  }

  warn(text: Text): void {
    this.warnings.set(formatText(text), text);
  }

  finish(): Plan {
    // A replacement changes both of its hosts, or neither.
    const isVoid = this.input.request.kind === 'replace' && this.blocked.length > 0;
    const pending = isVoid ? [] : this.sections.flat();
    const ids = new Map(pending.map((step, index) => [step, index + 1]));
    const idsOf = (after: Dependencies): number[] =>
      [...new Set(flatten(after).map((step) => ids.get(step) ?? 0))].sort((a, b) => a - b);
    const steps = pending.map((step, index): Step => {
      const needed = idsOf([step.after, this.followed.get(step)]);
      const despite = idsOf([this.awaited.get(step)]).filter((id) => !needed.includes(id));
      const after = [...needed, ...despite].sort((a, b) => a - b);
      const [turnAfter] = idsOf([this.turns.get(step)]);
      return {
        id: index + 1,
        ...step.body,
        after,
        ...(despite.length > 0 && { despite }),
        ...(turnAfter && { turnAfter }),
      };
    });
    const { record } = this.input;
    const warnings = isVoid ? [] : [...this.warnings.values()];
    return { cluster: record.name, summary: summarise(this.input), steps, blocked: this.blocked, warnings };
  }
}

function flatten(after: Dependencies): PendingStep[] {
  return after.flatMap((each) => {
    if (each === undefined) return [];
    return 'body' in each ? [each] : flatten(each);
  });
}

function summarise({ record, observed }: PlanInput): string {
  if (!record.identity) return 'not created';
  const hosts = [...record.hosts.values()].filter((host) => !isForcedOut(host));
  const masters = hosts.filter(({ role }) => role === 'master').length;
  const sizes = `${pluralise(masters, 'master')}, ${pluralise(hosts.length - masters, 'worker')}`;
  if (record.identity.externalEtcd) return `${sizes} · external etcd`;
  if (observed.assumed) return `${sizes} · as recorded`;
  if (!observed.etcd) return observed.error === undefined ? sizes : `${sizes} · etcd unknown`;
  const { quorum, members } = observed.etcd;
  const unknown = members.filter((member) => member.unknown).length;
  const health = `${formatHealthyVoters(members)} healthy${unknown > 0 ? `, ${unknown} unknown` : ''}`;
  return `${sizes} · etcd ${quorum ? health : 'without quorum'}`;
}
