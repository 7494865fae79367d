import { describe, expect, it } from 'vitest';
import { Scheduler } from '../../../src/plan/workloads/scheduling.js';
import { node, pod } from './samples.js';

const reasons = (targets, pods, present = []) =>
  new Scheduler(targets, new Map([['w2', present]])).place(pods).map(({ why }) => why);

describe('placement', () => {
  it('counts the pods that are there, except finished ones', () => {
    const needy = pod('a', { requests: { memory: 600 } });
    expect(reasons([node('w2')], [needy], [needy])).toEqual(['not enough memory']);
    expect(reasons([node('w2')], [needy], [{ ...needy, finished: true }])).toEqual([]);
  });

  it('places the largest first', () => {
    const pods = [400, 400, 600, 600].map((memory) => pod(`p${memory}`, { requests: { memory } }));
    expect(reasons([node('w2'), node('w3')], pods)).toEqual([]);
  });

  it('counts places for pods, and extended resources', () => {
    expect(reasons([node('w2', { allocatable: { pods: 1 } })], [pod('a'), pod('b')])).toEqual(['not enough pods']);
    expect(reasons([node('w2')], [pod('a', { requests: { 'a.test/gpu': 1 } })])).toEqual(['not enough a.test/gpu']);
  });

  it('honours node selectors', () => {
    const picky = pod('a', { nodeSelector: { disk: 'fast' } });
    expect(reasons([node('w2')], [picky])).toEqual(['no other node matches its node selector']);
    expect(reasons([node('w2', { labels: { disk: 'fast' } })], [picky])).toEqual([]);
  });

  it.each([
    ['NoSchedule', undefined, false],
    ['PreferNoSchedule', undefined, true],
    ['NoExecute', { operator: 'Exists' }, true],
    ['NoSchedule', { key: 'team', value: 'a' }, true],
    ['NoSchedule', { key: 'team', value: 'b' }, false],
    ['NoSchedule', { key: 'other', operator: 'Exists' }, false],
    ['NoSchedule', { key: 'team', operator: 'Exists', effect: 'NoExecute' }, false],
  ])('judges the taint team=a:%s against %o', (effect, toleration, fits) => {
    const tainted = node('w2', { taints: [{ key: 'team', value: 'a', effect }] });
    expect(reasons([tainted], [pod('a', { tolerations: toleration ? [toleration] : [] })])).toHaveLength(fits ? 0 : 1);
  });
});
