import type { RunOutcome } from '../model/event.js';

export const EXIT = { done: 0, failed: 1, changes: 2, blocked: 3, interrupted: 130 } as const satisfies Record<
  RunOutcome | 'changes',
  number
>;

export type Exit = keyof typeof EXIT;
