import { describe, it } from 'vitest';

/** Skips the suite if this machine has a `problem` with it, except in CI, where that would hide it. */
export function describeUnless(problem: string | undefined, name: string, suite: () => void): void {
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
