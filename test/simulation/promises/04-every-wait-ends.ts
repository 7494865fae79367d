import { MAX_RUN_MS } from '../fakes/run.js';
import type { PromiseCheck } from '../referee.js';

const MAX_SILENCE_MS = 60_000;

/** A run that sleeps with no timer left to wake it is reported under this promise too, by whoever types it. */
export const everyWaitEnds: PromiseCheck = {
  number: 4,
  name: 'every wait has an end',
  check({ site, run }, require) {
    const hasShownProgress = new Set<number>();
    return {
      event(event) {
        if (event.event === 'progress') hasShownProgress.add(event.id);
        if (event.event !== 'step-finished' || hasShownProgress.has(event.id)) return;
        require(event.durationMs < MAX_SILENCE_MS, `${event.kind} on ${event.name} waits and does not say for what`);
      },
      end: () => require(site.now - run.began <= MAX_RUN_MS, 'the command is still running after an hour'),
    };
  },
};
