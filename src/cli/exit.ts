import type { RunOutcome } from '../model/event.js';
import type { Plan } from '../model/step.js';

export const EXIT = { done: 0, failed: 1, changes: 2, blocked: 3, interrupted: 130 } as const satisfies Record<
  RunOutcome | 'changes',
  number
>;

export type Exit = keyof typeof EXIT;

/** A dry run exits with 0 whatever its plan says, unless `--detailed-exitcode` is given. */
export function dryRunExit({ steps, blocked }: Plan, detailed = false): Exit {
  if (!detailed) return 'done';
  if (blocked.length > 0) return 'blocked';
  return steps.length > 0 ? 'changes' : 'done';
}
