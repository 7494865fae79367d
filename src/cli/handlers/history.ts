import { renderHistory } from '../../ui/history.js';
import { parseEndpoint } from '../../util/address.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { findFolder } from '../open/find-cluster.js';
import type { ClusterOptions } from '../parse/shared-flags.js';

interface HistoryOptions extends ClusterOptions {
  readonly host?: string;
  readonly last?: number;
}

export async function runHistory(invocation: Invocation<HistoryOptions>): Promise<Exit> {
  const { options, terminal } = invocation;
  const { last = 20 } = options;
  const folder = await findFolder(invocation);
  // The host is looked up in the journal and not in the record, which it may have left long ago.
  const host = options.host === undefined ? undefined : (parseEndpoint(options.host)?.address ?? options.host);
  const all = await folder.readRuns(host === undefined ? last : Infinity);
  const runs = all
    .map((each) => ({
      ...each,
      steps: each.steps.filter((step) => host === undefined || [step.host, step.name].includes(host)),
    }))
    .filter(({ steps }) => host === undefined || steps.length > 0)
    .slice(-last);
  const withLogs = host !== undefined || terminal.verbose;
  terminal.show({ cluster: folder.name, runs }, (history, paint, width) =>
    renderHistory(history.runs, withLogs, paint, width),
  );
  return 'done';
}
