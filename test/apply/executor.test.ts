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

  describe('with steps that take turns', () => {
    const steps = [step(1), step(2, 1), { ...step(3), turnAfter: 2 }, { ...step(4), turnAfter: 3 }, step(5, 2, 3, 4)];
    const pause = () => new Promise(setImmediate);

    async function play({ parallel = 8, failing = 0 }) {
      const log = [];
      const run = async ({ id }, turn) => {
        log.push(`start ${id}`);
        await pause();
        if (id === failing) throw new Error('broken');
        await turn.comes;
        log.push(`enter ${id}`);
        await pause();
        log.push(`leave ${id}`);
        turn.pass();
        for (let rest = 0; rest < 5; rest++) await pause();
        log.push(`end ${id}`);
      };
      const outcomes = await executeSteps(steps, { ...defaults, parallel, run });
      return { log, outcomes, turns: log.filter((line) => /^(enter|leave) [234]/.test(line)).join() };
    }

    it('runs them side by side, and their turns one at a time', async () => {
      const { log, turns } = await play({});
      expect(turns).toBe('enter 2,leave 2,enter 3,leave 3,enter 4,leave 4');
      expect(log.indexOf('start 4')).toBeLessThan(log.indexOf('leave 2'));
      expect(log.indexOf('enter 3')).toBeLessThan(log.indexOf('end 2'));
    });

    it('does not let one that waits take the only place', async () => {
      expect((await play({ parallel: 1 })).outcomes).toEqual(Array(5).fill('done'));
    });

    it.each([
      [1, 'enter 3,leave 3,enter 4,leave 4', ['failed', 'skipped', 'done', 'done', 'skipped']],
      [3, 'enter 2,leave 2,enter 4,leave 4', ['done', 'done', 'failed', 'done', 'skipped']],
    ])('keeps the order of the others when step %i fails', async (failing, turns, outcomes) => {
      expect(await play({ failing })).toMatchObject({ turns, outcomes });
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
