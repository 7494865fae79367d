import { TemplateFault } from './error.js';

/** Characters in the output, or in any one value. */
const MAX_SIZE = 16 * 1024 * 1024;
/** Of blocks, parentheses, template calls and values. */
const MAX_DEPTH = 100;
const MAX_WORK = 200_000_000;
const WORK_OF_A_STEP = 100;

/** What an entry of a list or map adds to its size, beside its own text. */
export const ENTRY_SIZE = 16;

export function checkSize(size: number): void {
  if (size > MAX_SIZE) throw new TemplateFault(`The result is larger than ${MAX_SIZE / 2 ** 20} MiB.`);
}

export function checkDepth(depth: number, offset?: number): void {
  if (depth > MAX_DEPTH) throw new TemplateFault(`This is nested more than ${MAX_DEPTH} levels deep.`, offset);
}

/** Counts work instead of time, so that a template fails on every machine or on none. */
export class RenderBudget {
  #spent = 0;

  step(charactersHandled = 0): void {
    this.spend(WORK_OF_A_STEP + charactersHandled);
  }

  spend(work: number): void {
    this.#spent += work;
    if (this.#spent > MAX_WORK) throw new TemplateFault('The template takes too many steps.');
  }
}
