import { renderHistory } from '../../ui/history.js';
import { parseEndpoint } from '../../util/address.js';
import type { CommandHandler } from '../invocation.js';
import { findFolder } from '../open/find-cluster.js';

export const run: CommandHandler = async (invocation) => {
  const { options, terminal } = invocation;
  const { last = 20 } = options;
  const folder = await findFolder(invocation);
  // The journal is matched by its own names, because the host may have left the record long ago.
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
};
