import { describe, expect, it } from 'vitest';
import { withHealthProblems } from '../../../src/plan/status/health.js';
import { statusOf } from '../../../src/plan/status/status.js';
import { addressOf } from '../scenario-hosts.js';
import { scenarioOf } from '../scenario.js';

function healthOf(scenario, partsOfM1 = []) {
  const { input } = scenarioOf({ cluster: 'm1 w1', ...scenario });
  const rollout = new Map([[addressOf('m1'), { parts: partsOfM1, missing: [] }]]);
  const { healthy, problems } = withHealthProblems(statusOf(input), {
    ...input,
    observed: { ...input.observed, rollout },
  });
  return { healthy, codes: [...new Set(problems.map(({ code }) => code))] };
}

describe('a cluster whose every Node is ready', () => {
  it('is healthy with a spare, and with one cordon', () => {
    expect(healthOf({ file: 'm1 w1 s1', nodes: { w1: { cordoned: true } } })).toEqual({ healthy: true, codes: [] });
  });

  it('is not healthy while a listed host has not joined', () => {
    expect(healthOf({ file: 'm1 m2 w1' })).toEqual({ healthy: false, codes: ['not-joined'] });
  });

  it('is not healthy while a controller manager crashes', () => {
    const parts = [{ part: 'kube-controller-manager', serving: false }];
    expect(healthOf({}, parts)).toEqual({ healthy: false, codes: ['not-serving'] });
  });

  it('is not healthy while the control plane of a master could not be read', () => {
    expect(healthOf({ cluster: 'm1 m2 m3' })).toEqual({ healthy: false, codes: ['unreachable'] });
  });

  it('is not healthy while no Node takes a pod', () => {
    const nodes = { m1: { cordoned: true }, w1: { cordoned: true } };
    expect(healthOf({ nodes })).toEqual({ healthy: false, codes: ['all-cordoned'] });
  });
});
