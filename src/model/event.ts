import type { Text } from './advice.js';
import type { Problem } from './problem.js';
import type { Step } from './step.js';

/** `skipped` means that a step before it did not finish, that the run was stopped, or that an optional step found its worker gone. */
export type Outcome = 'done' | 'failed' | 'blocked' | 'skipped';

export type StepLabel = Pick<Step, 'id' | 'kind' | 'host' | 'name'>;

/** What happens in a run. The same events go to the journal, the terminal and `--json`. */
export type RunEvent = Readonly<
  | ({ event: 'step-started' } & StepLabel)
  // What the step is doing or waiting for. `deadline` is the time, in ISO 8601, at which it gives up that wait.
  | ({ event: 'progress'; text: string; deadline?: string } & StepLabel)
  // What the host printed.
  | ({ event: 'log'; text: string } & StepLabel)
  | ({ event: 'step-finished'; outcome: Outcome; durationMs: number; problem?: Problem } & StepLabel)
  | { event: 'warning'; text: Text }
>;

export type RunOutcome = 'done' | 'failed' | 'blocked' | 'interrupted';

export interface RunHeader {
  /** `user@machine`. */
  readonly who: string;
  readonly command: string;
}

/** One run, as the journal remembers it. Without an outcome it was killed, or is still running. */
export interface PastRun extends RunHeader {
  readonly startedAt: string;
  readonly outcome?: RunOutcome;
  readonly durationMs?: number;
  readonly steps: readonly PastStep[];
}

export interface PastStep extends StepLabel {
  readonly outcome?: Outcome;
  readonly durationMs?: number;
  readonly problem?: Problem;
  readonly log: string;
}
