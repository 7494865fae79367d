import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { mutants } from './mutants.js';
import { plantMutants } from './mutant-loader.js';
import { PROMISES } from './promises/index.js';

describe('the simulation catches a planted bug', () => {
  let planted: Awaited<ReturnType<typeof plantMutants>>;
  beforeAll(async () => void (planted = await plantMutants()), 120_000);
  afterAll(() => planted.close());

  it.each(mutants)('where $bug', async (mutant) => {
    expect(await planted.kill(mutant)).toContain(PROMISES[mutant.breaks - 1].name);
  });

  it('against each of the promises', () => {
    expect(new Set(mutants.map(({ breaks }) => breaks))).toEqual(new Set(PROMISES.map(({ number }) => number)));
  });
});
