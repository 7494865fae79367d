import type { Step } from '../../../src/model/step.js';
import type { PromiseCheck } from '../referee.js';

/** `play` also compares the plan of a dry run with that of the command which follows it. */
export const thePrintedPlanRuns: PromiseCheck = {
  number: 9,
  name: 'looking changes nothing, and the printed plan runs',
  check(command, require, memory) {
    const { line } = command;
    const running = new Set<Step>();
    const done = new Set<number>();
    const ended = new Set<number>();
    let printed: readonly Step[] = [];
    const requireWriter = (what: string) => require(!line.isReadOnly, `a read-only command does this: ${what}`);

    return {
      plan({ steps }) {
        printed = steps;
        done.clear();
        ended.clear();
      },
      event(event, step) {
        if (event.event === 'step-started') {
          const isDue = step?.after.every((id) => (step.despite?.includes(id) ? ended : done).has(id));
          require(isDue, `${event.kind} begins on ${event.name} before the steps that it follows`);
          running.add(step);
        } else if (event.event === 'step-finished') {
          running.delete(step);
          ended.add(event.id);
          // A step on a worker that has died is skipped, and holds nothing up.
          if (event.outcome === 'done' || (event.outcome === 'skipped' && event.problem)) done.add(event.id);
        }
      },
      change(what, host) {
        requireWriter(what);
        // `reconcile` works on the Nodes and fences of all hosts.
        const isPlanned = [...running].some((step) => step.host === host?.address || step.kind === 'reconcile');
        require(!host || isPlanned, `no step of the plan does this to ${host?.name}: ${what}`);
        const isAnotherRunning = memory.writer !== command && memory.writer?.run.isDead === false;
        require(!isAnotherRunning, `a teammate's plan is running, and yet: ${what}`);
        memory.writer = command;
      },
      lock: () => requireWriter('write to a lock'),
      save: () => requireWriter('change the record'),
      editFile: () => requireWriter('edit the Clusterfile'),
      end(exit) {
        const left = printed.find(({ id }) => !done.has(id));
        if (exit === 'done' && !line.isReadOnly) require(!left, `${left?.kind} on ${left?.name} has not run`);
      },
    };
  },
};
