import { describe, expect, it } from 'vitest';
import { fieldsAfterApply, planApply } from '../../src/plan/apply.js';
import { scenarioOf } from './scenario.js';

const inputOf = (scenario) => scenarioOf({ cluster: 'm1 w1', ...scenario }).input;
const stepsOf = (input) => planApply(input).steps.map(({ kind, name }) => `${kind} ${name}`);

/** As `import` leaves a cluster whose endpoint is in no Clusterfile. */
function neverStated(scenario) {
  const input = inputOf({ endpoint: '192.0.2.11:6443', newEndpoint: null, ...scenario });
  return { ...input, record: { ...input.record, applied: input.desired } };
}

describe("a master's address as an endpoint that the Clusterfile has never stated", () => {
  it('stays while nothing needs it to go', () => {
    expect(stepsOf(neverStated({}))).toEqual([]);
    expect(stepsOf(neverStated({ file: 'm1 w1 w2' }))).toEqual(['join w2']);
  });

  it.each([{ file: 'm1 m2 m3 w1' }, { cluster: 'm1 m2 m3 w1', file: 'm2 m3 w1' }])('goes first for %o', (scenario) => {
    const { steps, blocked } = planApply(neverStated(scenario));
    expect(steps.at(-1).kind).toBe('finish-endpoint');
    expect(blocked[0].code).toBe('endpoint-first');
  });
});

describe('a change of the endpoint', () => {
  const names = ['old.example.com', 'new.example.com'];

  it('is remembered once its Clusterfile is the one last applied', () => {
    const input = inputOf({ endpoint: 'old.example.com:6443', newEndpoint: 'new.example.com:6443' });
    const record = { ...input.record, ...fieldsAfterApply(input), applied: input.desired };
    expect(stepsOf({ ...input, record })).toEqual(stepsOf(input));
  });

  it('waits for a rotation of the CAs, while workers still join', () => {
    const record = { caRotation: { from: 'a', to: 'b', phase: 'issuing' } };
    const input = inputOf({ endpoint: 'old.example.com:6443', newEndpoint: null, file: 'm1 w1 w2', record });
    expect(stepsOf(input)).toEqual(['join w2']);
    expect(planApply(input).blocked).toMatchObject([{ code: 'rotation-unfinished' }]);
  });

  it('goes on with the hosts that are behind', () => {
    const input = inputOf({ endpoint: 'new.example.com:6443', record: { endpointChange: { names, behind: ['w1'] } } });
    expect(stepsOf(input)).toEqual([
      ...['check-endpoint w1', 'store-endpoint prod', 'switch-endpoint w1'],
      ...['retire-endpoint m1', 'finish-endpoint prod'],
    ]);
  });

  it('restarts nothing if it is called off before its point of no return', () => {
    const input = inputOf({ endpoint: 'old.example.com:6443', record: { endpointChange: { names } } });
    expect(stepsOf(input)).toEqual(['retire-endpoint m1', 'finish-endpoint prod']);
  });

  it('switches every host back if it is called off later', () => {
    const record = { endpointChange: { names, behind: ['w1'] } };
    const input = inputOf({ endpoint: 'new.example.com:6443', newEndpoint: 'old.example.com:6443', record });
    expect(stepsOf(input).filter((step) => step.startsWith('switch'))).toHaveLength(2);
  });
});

it('refuses the move of a master whose old address the Clusterfile has as the endpoint', () => {
  const plan = planApply(inputOf({ endpoint: '192.0.2.11:6443', hosts: { m1: 'moved' } }));
  expect(plan).toMatchObject({ steps: [], blocked: [{ code: 'is-endpoint' }] });
});
