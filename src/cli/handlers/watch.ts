import { formatText, type Text } from '../../model/advice.js';
import type { Plan } from '../../model/step.js';
import { renderPlan } from '../../ui/plan.js';
import { Progress } from '../../ui/progress.js';
import { Watcher } from '../../watch/watcher.js';
import type { Invocation } from '../command.js';
import { EXIT, type Exit } from '../exit.js';
import { onInterrupt } from '../interact/interrupt.js';
import { findFolder, loadRecord } from '../open/find-cluster.js';
import { connectionOptions } from '../open/open-cluster.js';
import type { ObserveOptions } from '../parse/shared-flags.js';

const DEFAULT_INTERVAL_MS = 5000;

interface WatchOptions extends ObserveOptions {
  readonly once?: boolean;
  readonly interval?: number;
}

export async function runWatch(invocation: Invocation<WatchOptions>): Promise<Exit> {
  const { options, terminal, header } = invocation;
  const folder = await findFolder(invocation);
  await loadRecord(invocation, folder);
  const progress = await Progress.open(terminal, false);
  const stopping = new AbortController();
  const stopListening = onInterrupt(
    () => stopping.abort(),
    () => process.exit(EXIT.interrupted),
  );

  const stamped = <Event>(event: Event): Event & { at: string } => ({ at: new Date().toISOString(), ...event });
  const note = (text: Text): void =>
    terminal.show(stamped({ event: 'note', text }), (line) => `${line.at} ${formatText(line.text)}`);
  const watcher = new Watcher({
    folder,
    header,
    connection: connectionOptions(options),
    intervalMs: options.interval ?? DEFAULT_INTERVAL_MS,
    stopping: stopping.signal,
    announce: (plan: Plan) => terminal.show(stamped({ event: 'plan', ...plan }), renderPlan),
    show: (event) => progress.show(stamped(event)),
    note,
  });

  try {
    if (options.once) {
      const outcome = await watcher.round();
      if (outcome === undefined) note('Nothing to do.');
      return outcome ?? 'done';
    }
    note(`Watching ${folder.name}.`);
    await watcher.run();
    note('Stopped.');
    return 'done';
  } catch (error) {
    if (stopping.signal.aborted) return 'interrupted';
    throw error;
  } finally {
    stopListening();
    progress.close();
    watcher.close();
  }
}
