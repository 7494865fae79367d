import * as z from 'zod';
import type { PlanFingerprint } from '../../model/plan-fingerprint.js';
import type { Plan, Step } from '../../model/step.js';
import { object, string, stringByKey, strings } from './check.js';

/** Parsing drops any other flag, so a plan file cannot bring `--yes`, a login or a registry's CA with it. */
export const savedFlags = z
  .object({
    forceRemove: strings.readonly(),
    allowMassRemoval: z.boolean(),
    rejoin: strings.readonly(),
    upToDate: z.boolean(),
    acceptNewHostKey: strings.readonly(),
    deleteLocalData: z.boolean(),
    ignoreBudgets: z.boolean(),
    waitForReplacements: z.boolean(),
    values: strings.readonly(),
    configFile: strings.readonly(),
  })
  .partial();

export type SavedFlags = z.infer<typeof savedFlags>;

/** A saved step is compared with a fresh plan and never run, so only what all steps have is checked. */
const step = z.object({
  id: z.int(),
  kind: string,
  host: string,
  name: string,
  after: z.array(z.int()),
}) as z.ZodType as z.ZodType<Step>;

export const savedPlan = z.object({
  id: string,
  clusterfile: z.object({ path: string, digest: string }),
  flags: savedFlags,
  premises: object<PlanFingerprint>({
    lineage: string,
    serial: z.int(),
    machines: stringByKey,
    membership: stringByKey,
  }),
  plan: z.object({
    cluster: string,
    summary: string,
    steps: z.array(step),
    blocked: z.array(z.object({ host: string, code: string, message: string })),
    warnings: strings,
  }) as z.ZodType as z.ZodType<Plan>,
});
