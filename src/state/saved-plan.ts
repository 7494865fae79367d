import { readFile } from 'node:fs/promises';
import { advice, adviceAsString, muster } from '../model/advice.js';
import type { PlanFingerprint } from '../model/plan-fingerprint.js';
import { messageOf, OperatorError } from '../model/problem.js';
import type { Plan } from '../model/step.js';
import { writeDurably } from './files.js';
import { checksumOf, FORMAT, newerFormat } from './format.js';
import { check, parseObject } from './schema/check.js';
import { type SavedFlags, savedFlags, savedPlan } from './schema/saved-plan.js';

export type { SavedFlags };

/** It holds no secret: logins come from the Clusterfile that it names. */
export interface SavedPlan {
  readonly id: string;
  readonly clusterfile: { readonly path: string; readonly digest: string };
  /** The flags of `plan` that affected it. */
  readonly flags: SavedFlags;
  readonly premises: PlanFingerprint;
  readonly plan: Plan;
}

const KIND = 'muster plan';

export async function writeSavedPlan(path: string, saved: SavedPlan): Promise<void> {
  const content = { kind: KIND, format: FORMAT, ...saved };
  const text = `${JSON.stringify({ ...content, checksum: checksumOf(content) }, adviceAsString, 2)}\n`;
  // The file is not in the state folder, so the caller words the error.
  await writeDurably(path, text).catch((error: Error) =>
    Promise.reject(error.cause instanceof Error ? error.cause : error),
  );
}

export async function readSavedPlan(path: string): Promise<SavedPlan> {
  const unusable = (why: string): OperatorError =>
    new OperatorError({
      code: 'bad-plan',
      message: `${path} is not a saved plan: ${why}.`,
      next: advice`Save one with: ${muster('plan', '--out', 'FILE')}\nA Clusterfile is named with -f.`,
    });
  const text = await readFile(path, 'utf8').catch((error: unknown) => Promise.reject(unusable(messageOf(error))));
  const { checksum, ...content } = parseObject(text, unusable);
  if (content.kind !== KIND || typeof content.format !== 'number')
    throw unusable('it lacks the kind and format of one');
  if (content.format > FORMAT) throw newerFormat(path, content.format);
  if (checksum !== checksumOf(content)) throw unusable('it has been changed since it was saved');
  const saved = check(savedPlan, content, unusable);
  return { ...saved, flags: savedFlags.parse(saved.flags) };
}
