import type { Problem } from '../model/problem.js';
import type { Action, Blocked, Plan, Step, Subject } from '../model/step.js';
import { count } from '../util/words.js';
import { isOut } from './inventory/wanted-hosts.js';
import type { Situation } from './plan-input.js';
import { tally } from './safety/quorum.js';

/** A list in here is read only when the plan is finished, so it may still grow. */
export type After = readonly (DraftStep | undefined | After)[];

export interface DraftStep {
  readonly body: Action & Subject & Pick<Step, 'detail' | 'notes' | 'pointOfNoReturn'>;
  readonly after: After;
}

/** A plan in the making. Steps get their numbers at the end. */
export class Draft {
  private readonly sections: DraftStep[][] = [[]];
  private readonly blocked: Blocked[] = [];
  private readonly warnings = new Set<string>();

  private gate: After = [];

  constructor(private readonly situation: Situation) {}

  get steps(): DraftStep[] {
    return this.sections.flat();
  }

  get blockedHosts(): string[] {
    return this.blocked.map(({ host }) => host);
  }

  /** Every step that is added from now on follows these. */
  continueAfter(steps: After): void {
    this.gate = steps;
  }

  /** The first of the steps that `addSteps` would add. This plan gets only its refusals. */
  preview(addSteps: (draft: Draft) => void): DraftStep | undefined {
    const trial = new Draft(this.situation);
    addSteps(trial);
    this.blocked.push(...trial.blocked);
    return trial.steps[0];
  }

  get hasSteps(): boolean {
    return this.sections.some((steps) => steps.length > 0);
  }

  add(body: DraftStep['body'], after: After = []): DraftStep {
    const step = { body, after: [after, this.gate] };
    this.sections.at(-1)?.push(step);
    return step;
  }

  /** Keeps this place in the order for steps that are not known yet. */
  reserve(): DraftStep[] {
    const reserved: DraftStep[] = [];
    this.sections.push(reserved, []);
    return reserved;
  }

  block(host: string, { code, message, next }: Problem): void {
    this.blocked.push({ host, code, message, next });
  }

  warn(text: string): void {
    this.warnings.add(text);
  }

  finish(): Plan {
    const isVoid = this.situation.request.allOrNothing === true && this.blocked.length > 0;
    const drafts = isVoid ? [] : this.sections.flat();
    const ids = new Map(drafts.map((step, index) => [step, index + 1]));
    const steps = drafts.map(({ body, after }, index): Step => {
      const earlier = new Set(flatten(after).map((step) => ids.get(step) ?? 0));
      return { id: index + 1, ...body, after: [...earlier].sort((a, b) => a - b) };
    });
    const { record } = this.situation;
    const warnings = isVoid ? [] : [...this.warnings];
    return { cluster: record.name, summary: summarise(this.situation), steps, blocked: this.blocked, warnings };
  }
}

function flatten(after: After): DraftStep[] {
  return after.flatMap((each) => {
    if (each === undefined) return [];
    return 'body' in each ? [each] : flatten(each);
  });
}

function summarise({ record, live }: Situation): string {
  if (!record.identity) return 'not created';
  const hosts = [...record.hosts.values()].filter((host) => !isOut(host));
  const masters = hosts.filter(({ role }) => role === 'master').length;
  const sizes = `${count(masters, 'master')}, ${count(hosts.length - masters, 'worker')}`;
  if (record.identity.externalEtcd) return `${sizes} · external etcd`;
  if (live.assumed) return `${sizes} · as recorded`;
  if (!live.etcd) return live.trouble === undefined ? sizes : `${sizes} · etcd unknown`;
  const { quorum, members } = live.etcd;
  const unknown = members.filter((member) => member.unknown).length;
  const health = `${tally(members)} healthy${unknown > 0 ? `, ${unknown} unknown` : ''}`;
  return `${sizes} · etcd ${quorum ? health : 'without quorum'}`;
}
