import { expect, it } from 'vitest';
import { Coordinator } from '../../src/session/coordination/coordinator.js';

it('names in the lock only a step that is running', async () => {
  let named;
  const coordinator = new Coordinator({ store: {}, onStep: (step) => (named = step) } as never);
  const start = (id: number, kind: string) => {
    let end;
    const work = new Promise<void>((resolve, reject) => (end = { resolve, reject }));
    return { ...end, ended: coordinator.runLocked({ id, kind, name: `w${id}` } as never, () => work) };
  };

  const [drain, join, cordon] = [start(1, 'drain'), start(2, 'join'), start(3, 'cordon')];
  cordon.resolve();
  await cordon.ended;
  expect(named).toBe('1 drain w1');

  drain.reject(new Error('timed out'));
  await expect(drain.ended).rejects.toThrow('timed out');
  expect(named).toBe('2 join w2');

  join.resolve();
  await join.ended;
  expect(named).toBeUndefined();
});
