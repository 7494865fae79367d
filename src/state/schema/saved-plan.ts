import { z } from 'zod';
import type { PlanFingerprint } from '../../model/plan-fingerprint.js';
import type { Plan, Step } from '../../model/step.js';
import { object, text, textByKey, texts } from './check.js';

/** Parsing drops any other flag, so a plan file cannot bring `--yes`, a login or a registry's CA with it. */
export const savedFlags = z
  .object({
    forceRemove: texts.readonly(),
    allowMassRemoval: z.boolean(),
    rejoin: texts.readonly(),
    upToDate: z.boolean(),
    acceptNewHostKey: texts.readonly(),
    deleteLocalData: z.boolean(),
    ignoreBudgets: z.boolean(),
    waitForReplacements: z.boolean(),
    values: texts.readonly(),
    configFile: texts.readonly(),
  })
  .partial();

export type SavedFlags = z.infer<typeof savedFlags>;

/** A saved step is compared with a fresh plan and never run, so only what all steps have is checked. */
const step = z.object({
  id: z.int(),
  kind: text,
  host: text,
  name: text,
  after: z.array(z.int()),
}) as z.ZodType as z.ZodType<Step>;

export const savedPlan = z.object({
  id: text,
  clusterfile: z.object({ path: text, digest: text }),
  flags: savedFlags,
  premises: object<PlanFingerprint>({ lineage: text, serial: z.int(), machines: textByKey, membership: textByKey }),
  plan: z.object({
    cluster: text,
    summary: text,
    steps: z.array(step),
    blocked: z.array(z.object({ host: text, code: text, message: text })),
    warnings: texts,
  }) as z.ZodType as z.ZodType<Plan>,
});
