import fc from 'fast-check';
import { histories, type History } from './history.js';
import { check } from './play.js';

/** Checks random histories. Returns the first that fails as `seeks` says, shrunk, and what it broke. */
export async function explore(seed: number, numRuns: number, { shrinks = true, seeks = /^/ } = {}) {
  const holds = (history: History) =>
    check(history).catch((error) => {
      if (seeks.test(error.message)) throw error;
    });
  const result = await fc.check(fc.asyncProperty(histories, holds), { seed, numRuns, endOnFailure: !shrinks });
  if (!result.failed) return undefined;
  return { history: result.counterexample[0] as History, message: (result.errorInstance as Error).message };
}
