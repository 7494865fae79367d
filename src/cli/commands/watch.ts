import type { Plan } from '../../model/step.js';
import { renderPlan } from '../../ui/plan.js';
import { Progress } from '../../ui/progress.js';
import { Watcher } from '../../watch/watcher.js';
import type { Action } from '../invocation.js';
import { findFolder } from '../subject.js';
import { connectionOf } from '../workspace.js';

export const run: Action = async (invocation) => {
  const { options, terminal, header } = invocation;
  const folder = await findFolder(invocation);
  const progress = await Progress.open(terminal, false);
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => stopping.abort());

  const stamped = <Event>(event: Event): Event & { at: string } => ({ at: new Date().toISOString(), ...event });
  const note = (text: string): void =>
    terminal.show(stamped({ event: 'note', text }), (line) => `${line.at} ${line.text}`);
  const watcher = new Watcher({
    folder,
    header,
    connection: connectionOf(options),
    intervalMs: options.interval ?? 5000,
    stopping: stopping.signal,
    announce: (plan: Plan) => terminal.show(stamped({ event: 'plan', ...plan }), renderPlan),
    show: (event) => progress.show(stamped(event)),
    note,
  });

  try {
    if (options.once) {
      const outcomes = await watcher.round();
      if (outcomes.length === 0) note('Nothing to do.');
      return outcomes.find((outcome) => outcome !== 'done') ?? 'done';
    }
    note(`Watching ${folder.name}.`);
    await watcher.run();
    note('Stopped.');
    return 'done';
  } finally {
    watcher.close();
  }
};
