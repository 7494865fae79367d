import * as z from 'zod';
import type { Outcome, RunOutcome } from '../../model/event.js';
import type { Problem } from '../../model/problem.js';
import type { Step } from '../../model/step.js';
import { oneOf, string } from './check.js';

const at = z.iso.datetime();

/** The journal may name a kind of step that this muster no longer has. */
const step = { at, id: z.int(), kind: string as z.ZodType as z.ZodType<Step['kind']>, host: string, name: string };

const problem = z.object({ code: string, message: string, next: string }) as z.ZodType as z.ZodType<Problem>;

export const journalLine = z.discriminatedUnion('event', [
  z.object({ at, event: z.literal('run-started'), format: z.int(), who: string, command: string }),
  z.object({
    at,
    event: z.literal('run-finished'),
    outcome: oneOf<RunOutcome>({ done: true, failed: true, blocked: true, interrupted: true }),
  }),
  z.object({ at, event: z.literal('warning'), text: string }),
  z.object({ ...step, event: z.literal('step-started') }),
  z.object({ ...step, event: z.literal('progress'), text: string, deadline: string.optional() }),
  z.object({ ...step, event: z.literal('log'), text: string }),
  z.object({
    ...step,
    event: z.literal('step-finished'),
    outcome: oneOf<Outcome>({ done: true, failed: true, blocked: true, skipped: true }),
    durationMs: z.number(),
    problem: problem.optional(),
  }),
]);
