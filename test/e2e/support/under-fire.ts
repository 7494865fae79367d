import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Operator } from '../../../tools/lab/operator.js';

/**
 * Runs a command again and again, and kills it at each step boundary that it has not been killed at. `middles` says,
 * for each long kind of step, how long after its start it is well under way, and it is killed there too.
 */
export async function runUnderFire(operator: Operator, args: string[], middles: Record<string, number> = {}) {
  const hit = new Set<string>();
  for (let attempt = 0; attempt < 100; attempt++) {
    let delay = 0;
    const isNewMoment = ({ event, kind, name }) => {
      const moments = {
        'step-started': ['start', ...(kind in middles ? ['middle'] : [])],
        'step-finished': ['end'],
      }[event];
      const moment = moments?.find((each) => !hit.has(`${each} of ${kind} ${name}`));
      if (moment) hit.add(`${moment} of ${kind} ${name}`);
      delay = moment === 'middle' ? middles[kind] : 0;
      return moment !== undefined;
    };
    const run = await operator.until(args, isNewMoment, async (running) => {
      await sleep(delay);
      running.kill('SIGKILL');
    });
    expect(
      run.events.filter(({ outcome }) => outcome === 'failed' || outcome === 'blocked'),
      [...hit].at(-1),
    ).toEqual([]);
    if (run.matched) continue;
    expect(run.exitCode, run.all).toBe(0);
    return [...hit];
  }
  throw new Error(`muster ${args.join(' ')} never finished`);
}
