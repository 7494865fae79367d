import { describe, expect, it } from 'vitest';
import { executeSteps } from '../../src/apply/executor.js';
import { Refusal } from '../../src/model/problem.js';

const step = (id: number, ...after: number[]) =>
  ({ id, after, kind: 'cordon', host: `${id}`, name: `${id}`, reason: '', detail: '' }) as const;
const clock = { now: () => 0, sleep: async () => {} };
const defaults = { clock, parallel: 8, stopping: new AbortController().signal, emit: async () => {} };

describe('the executor', () => {
  it('lets a step that fails or is refused hold up only those that follow it', async () => {
    const errors = { 1: new Error('broken'), 3: new Refusal({ code: 'no', message: 'no', next: '' }) };
    const run = async ({ id }) => void (errors[id] && (await Promise.reject(errors[id])));
    const outcomes = await executeSteps([step(1), step(2, 1), step(3), step(4, 3), step(5), step(6, 5)], {
      ...defaults,
      run,
    });
    expect(outcomes).toEqual(['failed', 'skipped', 'blocked', 'skipped', 'done', 'done']);
  });

  it('runs a step despite the failure of one that it only waits for', async () => {
    const run = async ({ id }) => void (id === 1 && (await Promise.reject(new Error('broken'))));
    const steps = [step(1), step(2, 1), { ...step(3, 2), despite: [2] }, { ...step(4, 1, 2), despite: [2] }];
    expect(await executeSteps(steps, { ...defaults, run })).toEqual(['failed', 'skipped', 'done', 'skipped']);
  });

  describe('with masters that join in turn', () => {
    const on = (host, kind, id, ...after) => ({ ...step(id, ...after), host, kind, role: 'master' });
    const steps = [
      ...[on('m1', 'hook', 1), on('m1', 'init', 2, 1)],
      ...[on('m2', 'hook', 3), on('m2', 'install', 4, 3), on('m2', 'join', 5, 2, 4)],
      ...[on('m3', 'hook', 6), on('m3', 'join', 7, 5, 6)],
      ...[on('m4', 'join', 8, 7), on('old', 'cordon', 9, 5, 7, 8)],
    ];

    it.each([
      [[3], [1, 2, 6, 7, 8]],
      [
        [3, 6],
        [1, 2, 8],
      ],
      [[1], [3, 4, 6]],
      [
        [2, 3],
        [1, 6],
      ],
      [[4], [1, 2, 3, 6]],
      [[5], [1, 2, 3, 4, 6]],
    ])('lets only a failed hook give up its turn: if %j fail, %j are done', async (failing, done) => {
      const run = async ({ id }) => void (failing.includes(id) && (await Promise.reject(new Error('broken'))));
      const outcomes = await executeSteps(steps, { ...defaults, run });
      expect(steps.filter((_, index) => outcomes[index] === 'done').map(({ id }) => id)).toEqual(done);
    });
  });

  it('goes on past a step that may be skipped, and does not call it done', async () => {
    const run = async ({ id }) => void (id === 1 && (await Promise.reject(new Error('the worker is gone'))));
    expect(await executeSteps([step(1), step(2, 1)], { ...defaults, run, maySkip: () => true })).toEqual([
      'skipped',
      'done',
    ]);
  });

  it('has the intent in the journal before a step begins, and runs no more at once than it may', async () => {
    const journal = [];
    let [running, most] = [0, 0];
    const emit = async ({ event, id }) => void journal.push(await Promise.resolve(`${event} ${id}`));
    const run = async ({ id }) => {
      expect(journal).toContain(`step-started ${id}`);
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running--;
    };
    expect(
      await executeSteps(
        [1, 2, 3, 4, 5].map((id) => step(id)),
        { ...defaults, parallel: 2, emit, run },
      ),
    ).toEqual(Array(5).fill('done'));
    expect(most).toBe(2);
  });

  it('finishes what runs when it is stopped, and starts no more', async () => {
    const stopping = new AbortController();
    const outcomes = await executeSteps([step(1), step(2, 1)], {
      ...defaults,
      stopping: stopping.signal,
      run: async () => stopping.abort(),
    });
    expect(outcomes).toEqual(['done', 'skipped']);
  });
});
