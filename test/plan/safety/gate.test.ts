import { describe, expect, it } from 'vitest';
import { formatText } from '../../../src/model/advice.js';
import { leasesToWatch } from '../../../src/plan/inventory/observe-scope.js';
import { planMembership } from '../../../src/plan/membership/plan.js';
import { scenarioOf } from '../scenario.js';

const codesOf = (scenario) => {
  const { input, plan } = scenarioOf(scenario);
  const { steps, blocked } = plan(input);
  return { steps: steps.length, codes: [...new Set(blocked.map(({ code }) => code))] };
};

describe('a restore that was cut short', () => {
  const record = { restore: { phase: 'restored', seed: '192.0.2.11', backup: 'hash', token: 'token' } };
  const hosts = { w1: { record: { phase: 'removing' } }, w2: { record: { phase: 'tombstone' } }, w3: 'dead' };
  const cluster = { cluster: 'm1 m2 m3 w1 w2 w3', strays: { m4: 'no-node' }, record, hosts };

  it.each(['apply', 'abort', 'cleanup w2', 'forget w2', 'recover m1 m2', 'remove-member m4', 'failover w3'])(
    'stops %s',
    (command) => expect(codesOf({ ...cluster, command })).toEqual({ steps: 0, codes: ['restore-unfinished'] }),
  );

  it.each(['restore', 'reset'])('does not stop %s', (command) => {
    expect(codesOf({ ...cluster, command }).steps).toBeGreaterThan(0);
  });
});

describe('the input of a plan', () => {
  it('has the added names of the certificates when offline too', () => {
    const documents = { was: { cluster: { apiServer: { certSANs: ['api.example.com'] } } } };
    const scenario = { cluster: 'm1 w1', record: { altNames: ['api.example.com'] }, documents };
    expect(codesOf({ ...scenario, offline: true })).toEqual({ steps: 0, codes: [] });
  });
});

describe('the leases that a forced removal waits for', () => {
  it.each([
    ['is dead', { is: 'dead' }, ['w1']],
    ['answers with another machine ID', { facts: { machineId: 'made anew' } }, ['w1']],
    ['has joined another cluster', { facts: { ca: 'another CA' } }, ['w1']],
    ['can be drained', {}, []],
  ])('where the host %s', (_, w1, names) => {
    const { input } = scenarioOf({ cluster: 'm1 w1', file: 'm1', hosts: { w1 }, request: { force: 'w1' } });
    expect(leasesToWatch(input)).toEqual(names);
  });
});

describe('a refusal', () => {
  const blockedIn = (scenario) => {
    const { input, plan } = scenarioOf(scenario);
    return plan(input).blocked.map(({ code, name, wholeCluster }) => ({ code, name, wholeCluster }));
  };

  it('names the host that it is about', () => {
    expect(blockedIn({ cluster: 'm1 w1 w2', file: 'm1 w1', hosts: { w2: 'dead' } })).toEqual([
      { code: 'unreachable', name: 'w2' },
    ]);
  });

  it('is not pinned on a host when it is about the whole cluster', () => {
    const record = { restore: { phase: 'restored', seed: '192.0.2.11', backup: 'hash', token: 'token' } };
    expect(blockedIn({ cluster: 'm1 w1', record })).toEqual([{ code: 'restore-unfinished', wholeCluster: true }]);
  });

  it('of node replace advises the same command with --force', () => {
    const { input } = scenarioOf({ cluster: 'm1 w1', file: 'm1 w2', hosts: { w1: 'dead' } });
    const request = { kind: 'replace', leaving: '192.0.2.21', arriving: '192.0.2.22', endpoint: '192.0.2.22:2222' };
    const [{ next }] = planMembership({ ...input, request }).blocked;
    expect(formatText(next)).toContain('muster node replace 192.0.2.21 --with 192.0.2.22:2222 --force');
  });
});
