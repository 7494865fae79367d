import pLimit from 'p-limit';
import { advice, muster } from '../model/advice.js';
import type { Outcome, RunEvent, StepLabel } from '../model/event.js';
import { problemOf, Refusal } from '../model/problem.js';
import type { Step } from '../model/step.js';
import type { Clock } from '../util/clock.js';

export interface Execution {
  readonly clock: Clock;
  readonly parallel: number;
  /** After this signal, running steps finish and no more start. */
  readonly stopping: AbortSignal;
  /** Resolves when the event is in the journal. */
  readonly emit: (event: RunEvent) => Promise<void>;
  readonly run: (step: Step) => Promise<void>;
  /** Whether this failure only skips the step, so that the steps that depend on it still run. */
  readonly maySkip?: (step: Step, error: unknown) => boolean;
}

/** Starts each step when the steps that it depends on are done. A failure stops only the steps that depend on it. */
export async function executeSteps(steps: readonly Step[], execution: Execution): Promise<Outcome[]> {
  const { clock, stopping, emit, run } = execution;
  const limit = pLimit(execution.parallel);
  const outcomes = new Map<number, Promise<Outcome>>();
  const passed = new Set<number>();
  /** The steps that did not happen only because a hook of their own host failed. */
  const stoppedByHook = new Map<number, Step>();
  const obstaclesOf = (step: Step): number[] =>
    step.after.filter(
      (id) => !passed.has(id) && !step.despite?.includes(id) && !takesTurns(step, stoppedByHook.get(id)),
    );

  async function attempt(step: Step): Promise<Outcome> {
    const began = clock.now();
    let outcome: Outcome = 'skipped';
    let problem;
    const obstacles = obstaclesOf(step);
    if (obstacles.length > 0) {
      if (obstacles.every((id) => stoppedByHook.get(id)?.host === step.host)) stoppedByHook.set(step.id, step);
    } else if (!stopping.aborted) {
      await emit({ event: 'step-started', ...stepLabel(step) });
      try {
        await run(step);
        outcome = 'done';
        passed.add(step.id);
      } catch (error) {
        problem = problemOf(error);
        if (execution.maySkip?.(step, error)) {
          passed.add(step.id);
          problem = { ...problem, next: advice`When ${step.name} is back, run: ${muster('apply')}` };
        } else {
          outcome = error instanceof Refusal ? 'blocked' : 'failed';
          if (step.kind === 'hook') stoppedByHook.set(step.id, step);
        }
      }
    }
    await emit({ event: 'step-finished', ...stepLabel(step), outcome, durationMs: clock.now() - began, problem });
    return outcome;
  }

  for (const step of steps) {
    const earlier = Promise.all(step.after.flatMap((id) => outcomes.get(id) ?? []));
    const outcome = earlier.then(() => limit(attempt, step));
    outcomes.set(step.id, outcome);
  }
  return Promise.all(outcomes.values());
}

/** Masters join one at a time, but none needs the one before it. */
function takesTurns(step: Step, earlier: Step | undefined): boolean {
  return [step, earlier].every((each) => each?.kind === 'join' && each.role === 'master');
}

export function stepLabel({ id, kind, host, name }: Step): StepLabel {
  return { id, kind, host, name };
}
