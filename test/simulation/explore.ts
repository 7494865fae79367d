import fc from 'fast-check';
import { histories, type History } from './history.js';
import { check } from './play.js';

/** Checks random histories. Returns the first that fails, shrunk, and what it broke. */
export async function explore(seed: number, numRuns: number) {
  const result = await fc.check(fc.asyncProperty(histories, check), { seed, numRuns });
  if (!result.failed) return undefined;
  return { history: result.counterexample[0] as History, message: (result.errorInstance as Error).message };
}
