import { LONGEST_RUN_MS } from '../fakes/run.js';
import type { Promised } from '../referee.js';

const LONGEST_SILENCE_MS = 60_000;

/** A run that sleeps with no timer left to wake it is reported under this promise too, by whoever types it. */
export const everyWaitEnds: Promised = {
  number: 4,
  name: 'every wait has an end',
  check({ site, run }, require) {
    const hasSpoken = new Set<number>();
    return {
      event(event) {
        if (event.event === 'progress') hasSpoken.add(event.id);
        if (event.event !== 'step-finished' || hasSpoken.has(event.id)) return;
        require(event.durationMs <
          LONGEST_SILENCE_MS, `${event.kind} on ${event.name} waits and does not say for what`);
      },
      end: () => require(site.now - run.began <= LONGEST_RUN_MS, 'the command is still running after an hour'),
    };
  },
};
