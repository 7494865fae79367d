import { withHostReplaced, withoutHosts } from '../clusterfile/edit/remove-hosts.js';
import { parseClusterfile } from '../clusterfile/read/read.js';
import { advice, muster, type Text } from '../model/advice.js';
import type { Role } from '../model/desired.js';
import type { PlanRequest } from '../model/plan-request.js';
import { OperatorError } from '../model/problem.js';
import { isRefused } from '../model/step.js';
import { planMembership } from '../plan/membership/plan.js';
import { parseEndpoint } from '../util/address.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { recordRemoval } from './record-removal.js';
import { resolveHost } from './resolve-host.js';

/** Puts the machine at `endpoint` in the place of a host, in the cluster and in the Clusterfile. */
export async function replaceNode(
  context: CommandContext,
  host: string,
  endpoint: string,
  force = false,
): Promise<CommandResult> {
  const { cluster, files } = context;
  const leaving = resolveHost(host, cluster);
  const arriving = parseEndpoint(endpoint)?.address;
  if (arriving === undefined) throw unusable(`${endpoint} is not an address.`, 'Give --with ADDRESS or ADDRESS:PORT.');
  if (arriving === leaving) {
    const next = advice`If it was reinstalled, run: ${muster('apply', '--accept-new-host-key', arriving)}`;
    throw unusable(`${host} is at ${arriving} already.`, next);
  }

  // The file must be editable: if it did not list the new host, the next apply would remove that host again.
  const { file } = cluster;
  if (file === undefined)
    throw unusable(
      cluster.warnings.join('\n'),
      advice`Make the change in the Clusterfile, and run: ${muster('apply')}`,
    );
  await files.requireWritable(file);
  const roleOf = (address: string): Role | undefined =>
    cluster.desired.hosts.find((each) => each.address === address)?.role;
  // Once the old host's entry has gone, the new one's is the edit of an earlier run, and stays.
  const isSpare = roleOf(arriving) === 'spare' && roleOf(leaving) !== undefined;
  const change = (text: string, path: string): string =>
    withHostReplaced(isSpare ? withoutHosts(text, path, [arriving]) : text, path, leaving, endpoint);
  const desired = await context.fillSecrets(parseClusterfile(change(await files.read(file), file), file).cluster);

  const request: PlanRequest = {
    kind: 'replace',
    leaving,
    arriving,
    endpoint,
    force: force ? [leaving] : [],
    rejoin: [arriving],
  };
  const input = await observeCluster(context, request, { desired });
  const plan = planMembership(input);
  const description = `${arriving} has taken the place of ${leaving}`;
  // Only the hosts count as applied. Other edits to the file are left for apply.
  const applied = { ...(cluster.record.applied ?? desired), hosts: desired.hosts };
  return confirmAndRun(context, {
    input,
    plan: isRefused(plan) ? plan : { ...plan, fileEdit: `put ${arriving} in the place of ${leaving}` },
    commit: () => recordRemoval(context, [leaving], { applied, change, description }),
  });
}

function unusable(message: string, next: Text): OperatorError {
  return new OperatorError({ code: 'bad-replacement', message, next });
}
