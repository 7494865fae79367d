import type { PromiseCheck } from '../referee.js';

/** A failure that names no next step is a bug of ours. */
export const UNEXPLAINED = 'a failure is not explained';

/**
 * Most of this takes several commands to see. `play` compares a command that is killed and run again with one that
 * was never killed, and `converge` requires that muster's own advice leads from any history to what the file says.
 */
export const canBeKilled: PromiseCheck = {
  number: 7,
  name: 'it can be killed at any moment',
  check({ site, line, operator }, require) {
    return {
      event(event) {
        if (event.event !== 'step-finished' || event.problem?.code !== 'unexpected') return;
        require(false, `${UNEXPLAINED}, in ${event.kind} on ${event.name}: ${event.problem.message}`);
      },
      end(exit) {
        if (line.name !== 'apply' || line.isReadOnly || exit !== 'done') return;
        for (const { address, name, failure } of site.record.hosts.values())
          require(!failure || operator.file.has(address), `the failure of ${name} outlives its place in the file`);
      },
    };
  },
};
