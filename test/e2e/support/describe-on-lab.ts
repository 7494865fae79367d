import { describe, it } from 'vitest';
import { labProblem } from '../../../tools/lab/requirements.js';

/** A suite that needs the lab. Where the lab cannot run it is skipped, except in CI, where that would hide it. */
export function describeOnLab(name: string, suite: () => void): void {
  const problem = labProblem();
  if (problem === undefined) {
    describe(name, suite);
  } else if (process.env.CI) {
    it(name, () => {
      throw new Error(problem);
    });
  } else {
    console.warn(`Skipping "${name}". ${problem}`);
    describe.skip(name, suite);
  }
}
