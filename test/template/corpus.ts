import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Corpus {
  readonly nested: Record<string, unknown>;
  readonly flat: Record<string, string>;
  /** `output` is what Go wrote, or null for an error. */
  readonly cases: readonly { template: string; flat?: boolean; output: string | null }[];
}

export const CORPUS_PATH = join(import.meta.dirname, 'corpus.json');
export const corpus = JSON.parse(readFileSync(CORPUS_PATH, 'utf8')) as Corpus;
