import { readFile } from 'node:fs/promises';
import { messageOf, OperatorError } from '../model/problem.js';
import type { Premises } from '../model/premises.js';
import type { Plan } from '../model/step.js';
import { writeDurably } from './files.js';
import { checksumOf, FORMAT, newerFormat } from './format.js';

/** It holds no secret: logins come from the Clusterfile that it names. */
export interface SavedPlan<Flags> {
  readonly id: string;
  readonly clusterfile: { readonly path: string; readonly digest: string };
  /** Those flags of `plan` that shaped it. */
  readonly flags: Flags;
  readonly premises: Premises;
  readonly plan: Plan;
}

const KIND = 'muster plan';

export async function writeSavedPlan<Flags>(path: string, saved: SavedPlan<Flags>): Promise<void> {
  const content = { kind: KIND, format: FORMAT, ...saved };
  await writeDurably(path, `${JSON.stringify({ ...content, checksum: checksumOf(content) }, undefined, 2)}\n`);
}

export async function readSavedPlan<Flags>(path: string): Promise<SavedPlan<Flags>> {
  const unusable = (why: string): OperatorError =>
    new OperatorError({
      code: 'bad-plan',
      message: `${path} is not a saved plan: ${why}.`,
      next: 'Save one with: muster plan --out FILE\nA Clusterfile is named with -f.',
    });
  const text = await readFile(path, 'utf8').catch((error: unknown) => Promise.reject(unusable(messageOf(error))));
  let parsed: { kind?: string; format?: number; checksum?: string } | null;
  try {
    parsed = JSON.parse(text) as typeof parsed;
  } catch {
    throw unusable('it is not whole JSON');
  }
  if (parsed?.kind !== KIND || parsed.format === undefined) throw unusable('it does not say so');
  if (parsed.format > FORMAT) throw newerFormat(path, parsed.format);
  const { checksum, ...content } = parsed;
  if (checksum !== checksumOf(content)) throw unusable('it has been changed since it was saved');
  return content as unknown as SavedPlan<Flags>;
}
