import type { RunOutcome } from '../model/event.js';
import type { Blocked } from '../model/step.js';
import { formatDuration } from '../util/duration.js';
import { renderBlocked } from './problems.js';
import type { Paint } from './terminal.js';

interface Summary {
  readonly outcome: RunOutcome;
  readonly durationMs: number;
  /** What the plan left out, said again because the plan has scrolled away. */
  readonly blocked: readonly Blocked[];
}

export function renderSummary({ outcome, durationMs, blocked }: Summary, paint: Paint, width: number): string {
  const took = formatDuration(durationMs);
  const verdict = {
    done: paint.green(`Done in ${took}.`),
    failed: paint.red(`Failed after ${took}. Once the cause is mended, the same command finishes the job.`),
    blocked: paint.yellow(`Not finished, after ${took}: what is blocked needs your decision.`),
    interrupted: paint.yellow(`Stopped after ${took}. The same command finishes the job.`),
  }[outcome];
  return `\n${[renderBlocked(blocked, paint, width), verdict].filter(Boolean).join('\n\n')}`;
}
