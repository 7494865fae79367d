import { describe, expect, it } from 'vitest';
import { checkImpact, impactsOf } from '../../../src/plan/workloads/drain-impact.js';
import { node, ownedBy, pod, volume, workloads } from './samples.js';

const [w1, w2] = [node('w1'), node('w2')];
const impactOf = (found: object, others = [w2], arriving = []) =>
  impactsOf([w1], [w1, ...others], arriving, workloads(found)).get('w1');
const budget = (name: string, selector?: object, namespace = 'default') => ({ namespace, name, selector, allowed: 0 });
const web = pod('web', { labels: { app: 'web' } });

describe('the impact of a drain', () => {
  it('moves neither static, DaemonSet nor finished pods, and counts no loss for them', () => {
    const emptyDirs = ['scratch'];
    const pods = [
      web,
      pod('static', { ...ownedBy('Node'), emptyDirs }),
      pod('agent', { ...ownedBy('DaemonSet'), emptyDirs }),
      pod('done', { owner: undefined, finished: true, emptyDirs }),
      pod('elsewhere', { node: 'w2', emptyDirs }),
    ];
    expect(impactOf({ pods })).toMatchObject({ moving: ['default/web'], unmanaged: [], localData: [] });
  });

  it.each([
    ['an empty selector', budget('b', {}), true],
    ['no selector', budget('b'), false],
    ['another namespace', budget('b', {}, 'other'), false],
    ['other labels', budget('b', { matchLabels: { app: 'db' } }), false],
    ['In', budget('b', { matchExpressions: [{ key: 'app', operator: 'In', values: ['web'] }] }), true],
    ['NotIn', budget('b', { matchExpressions: [{ key: 'app', operator: 'NotIn', values: ['web'] }] }), false],
    [
      'NotIn of a missing label',
      budget('b', { matchExpressions: [{ key: 'x', operator: 'NotIn', values: ['y'] }] }),
      true,
    ],
    ['Exists', budget('b', { matchExpressions: [{ key: 'app', operator: 'Exists' }] }), true],
    ['DoesNotExist', budget('b', { matchExpressions: [{ key: 'app', operator: 'DoesNotExist' }] }), false],
  ])('judges a budget with %s', (_, each, covers) => {
    expect(impactOf({ pods: [web], budgets: [each] }).budgets).toHaveLength(Number(covers));
  });

  it('lists a claimed local volume even if no pod uses it, and no other volume', () => {
    const here = { local: true, hostnames: ['w1'] };
    const volumes = [
      volume('idle', here),
      volume('unclaimed', { ...here, claim: undefined }),
      volume('theirs', { local: true, hostnames: ['w2'] }),
      volume('remote', { driver: 'disks' }),
    ];
    const { localData } = impactOf({ pods: [pod('db', { claims: ['remote'] })], volumes });
    expect(localData).toEqual([{ holder: 'default/idle', what: 'local volume idle', persistent: true }]);
  });

  it('finds no room on a host that is cordoned or down, but does on one that joins', () => {
    const others = [node('w2', { cordoned: true }), node('w3', { ready: false })];
    expect(impactOf({ pods: [web] }, others).unplaceable).toEqual([
      { pod: 'default/web', why: 'no other node is ready' },
    ]);
    expect(impactOf({ pods: [web] }, others, [node('w4')]).unplaceable).toEqual([]);
  });

  it('gives the same room to only one of two hosts that leave', () => {
    const requests = { cpu: 600 };
    const pods = [pod('a', { requests }), pod('b', { node: 'w2', requests })];
    const impacts = impactsOf([w1, w2], [w1, w2, node('w3')], [], workloads({ pods }));
    expect([...impacts.values()].flatMap(({ unplaceable }) => unplaceable)).toEqual([
      { pod: 'default/b', why: 'not enough cpu' },
    ]);
  });

  it.each([
    [{}, ['local-data', 'overlapping-budgets']],
    [{ deleteLocalData: true }, ['overlapping-budgets']],
    [{ ignoreBudgets: true }, ['local-data']],
  ])('needs a consent of its own for losses and for budgets: %o', (allowed, codes) => {
    const impact = impactOf({
      pods: [pod('loner', { owner: undefined })],
      budgets: [budget('a', {}), budget('b', {})],
    });
    expect(checkImpact('w1', impact, allowed).map(({ code }) => code)).toEqual(codes);
  });
});
