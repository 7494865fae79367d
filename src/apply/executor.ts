import pLimit from 'p-limit';
import { advice, muster } from '../model/advice.js';
import type { Outcome, RunEvent, StepLabel } from '../model/event.js';
import { problemOf, Refusal } from '../model/problem.js';
import type { Step } from '../model/step.js';
import type { Clock } from '../util/clock.js';
import { Turn } from './turn.js';

export interface Execution {
  readonly clock: Clock;
  readonly parallel: number;
  /** After this signal, running steps finish and no more start. */
  readonly stopping: AbortSignal;
  /** Resolves when the event is in the journal. */
  readonly emit: (event: RunEvent) => Promise<void>;
  readonly run: (step: Step, turn: Turn) => Promise<void>;
  /** Whether this failure only skips the step, so that the steps that depend on it still run. */
  readonly maySkip?: (step: Step, error: unknown) => boolean;
}

/** Starts each step when the steps that it depends on are done. A failure stops only the steps that depend on it. */
export async function executeSteps(steps: readonly Step[], execution: Execution): Promise<Outcome[]> {
  const { clock, stopping, emit, run } = execution;
  const limit = pLimit(execution.parallel);
  const outcomes = new Map<number, Promise<Outcome>>();
  const passed = new Set<number>();
  const turns = new Map<number, Turn>();

  async function attempt(step: Step, turn: Turn): Promise<Outcome> {
    turn.joinQueue();
    const began = clock.now();
    let outcome: Outcome = 'skipped';
    let problem;
    if (step.after.every((id) => passed.has(id) || step.despite?.includes(id)) && !stopping.aborted) {
      await emit({ event: 'step-started', ...stepLabel(step) });
      try {
        await run(step, turn);
        outcome = 'done';
        passed.add(step.id);
      } catch (error) {
        problem = problemOf(error);
        if (execution.maySkip?.(step, error)) {
          passed.add(step.id);
          problem = { ...problem, next: advice`When ${step.name} is back, run: ${muster('apply')}` };
        } else {
          outcome = error instanceof Refusal ? 'blocked' : 'failed';
        }
      }
    }
    await emit({ event: 'step-finished', ...stepLabel(step), outcome, durationMs: clock.now() - began, problem });
    return outcome;
  }

  for (const step of steps) {
    const before = turns.get(step.turnAfter ?? 0);
    const turn = new Turn(before, outcomes.get(step.turnAfter ?? 0));
    // A step that waits for its turn must not hold the place in which the one before it would run.
    const earlier = Promise.all([before?.isQueued, ...step.after.map((id) => outcomes.get(id))]);
    const outcome = earlier.then(() => limit(attempt, step, turn)).finally(() => turn.pass());
    turns.set(step.id, turn);
    outcomes.set(step.id, outcome);
  }
  return Promise.all(outcomes.values());
}

export function stepLabel({ id, kind, host, name }: Step): StepLabel {
  return { id, kind, host, name };
}
