import type { RunOutcome, StepLabel } from '../model/event.js';
import type { ProblemCode } from '../model/problem-code.js';
import type { Problem } from '../model/problem.js';
import type { Blocked } from '../model/step.js';
import { formatDuration } from '../util/duration.js';
import { formatList } from '../util/words.js';
import { wrapHanging } from './layout.js';
import { renderBlocked } from './problems.js';
import { formatStepLabel } from './progress.js';
import type { Paint } from './terminal.js';

export interface FailedStep extends StepLabel {
  readonly problem?: Problem;
}

interface Summary {
  readonly outcome: RunOutcome;
  readonly waitedMs: number;
  /** What the plan left out, repeated because the plan has scrolled away. */
  readonly blocked: readonly Blocked[];
  readonly failures: readonly FailedStep[];
}

/** Failures that pass, or are fixed outside muster. Any other may need a changed Clusterfile or another command. */
const RETRYABLE: readonly (ProblemCode | undefined)[] = [
  'api-error',
  'bad-snapshot',
  'cannot-write',
  'cleanup-failed',
  'disconnected',
  'etcd-error',
  'no-ssh',
  'token-unsigned',
  'unreachable',
  'unresolved',
  'download-failed',
];

export function renderSummary({ outcome, waitedMs, blocked, failures }: Summary, paint: Paint, width: number): string {
  const took = formatDuration(waitedMs);
  const where = `at ${failures.length === 1 ? 'step' : 'steps'} ${formatList(failures.map(formatStepLabel), 3)}`;
  const next = failures.every(({ problem }) => RETRYABLE.includes(problem?.code))
    ? 'Once the cause is fixed, the same command finishes the job.'
    : 'The cause and what to do are printed above.';
  const [colour, verdict] = (
    {
      done: [paint.green, `Done in ${took}.`],
      failed: [paint.red, `Failed after ${took}, ${where}. ${next}`],
      blocked: [paint.yellow, `Not finished, after ${took}: what is blocked needs your decision.`],
      interrupted: [
        paint.yellow,
        `Stopped after ${took}${failures.length > 0 ? `, and failed ${where}. ${next}` : '. The same command finishes the job.'}`,
      ],
    } as const
  )[outcome];
  return `\n${[renderBlocked(blocked, paint, width), colour(wrapHanging('', verdict, width))].filter(Boolean).join('\n\n')}`;
}
