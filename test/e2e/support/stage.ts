import { afterAll, beforeAll, beforeEach, type TestContext } from 'vitest';
import { Lab } from '../../../tools/lab/lab.js';
import { Operator } from '../../../tools/lab/operator.js';

/**
 * One lab and one operator for the tests of a suite, which tell a story in order, since a cluster takes a minute to
 * build. Once a test has failed, the rest would only fail in its wake, and are skipped.
 */
export function stage(hosts: number[], options: Parameters<typeof Lab.start>[0] = {}) {
  const scene = {} as { lab: Lab; operator: Operator };
  let hasFailed = false;

  beforeAll(async () => {
    scene.lab = await Lab.start(options);
    scene.operator = new Operator(scene.lab);
    await scene.lab.on(...hosts);
  });
  beforeEach(({ skip, onTestFailed }: TestContext) => {
    skip(hasFailed, 'an earlier test of this story has failed');
    onTestFailed(() => void (hasFailed = true));
  });
  afterAll(async () => {
    await scene.lab?.down();
    scene.operator?.leave();
  });
  return scene;
}
