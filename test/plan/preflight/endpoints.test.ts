import { expect, it } from 'vitest';
import { endpointsToTry } from '../../../src/plan/preflight/reachability.js';
import { scenarioOf } from '../scenario.js';

it('a joining host does not wait for a master that is being forced out', () => {
  const { input } = scenarioOf({ cluster: 'm1 m2', file: 'm1 m2 w1' });
  const [first, second] = [...input.record.hosts.keys()];
  expect(endpointsToTry(input, 'node')).toEqual([`${first}:6443`, `${second}:6443`]);
  const request = { ...input.request, force: [first] };
  expect(endpointsToTry({ ...input, request }, 'node')).toEqual([`${second}:6443`]);
});
