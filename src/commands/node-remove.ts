import { withoutHosts } from '../clusterfile/edit/remove-hosts.js';
import { withoutAddresses } from '../model/desired.js';
import { OBSERVE_ONLY, type PlanRequest } from '../model/plan-request.js';
import { OperatorError } from '../model/problem.js';
import { isRefused } from '../model/step.js';
import { findUnmanaged, planMemberRemoval } from '../plan/etcd/remove-member.js';
import { planMembership } from '../plan/membership/plan.js';
import { parseEndpoint } from '../util/address.js';
import { formatList } from '../util/words.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { recordRemoval } from './record-removal.js';
import { findAddress, unknownHost } from './resolve-host.js';

/** Takes hosts out of the cluster, and out of the Clusterfile. */
export async function removeNodes(
  context: CommandContext,
  hosts: readonly string[],
  force = false,
): Promise<CommandResult> {
  const { cluster } = context;
  const isOurs = (address: string): boolean =>
    cluster.record.hosts.has(address) || Boolean(cluster.record.withdrawn?.some((each) => each.address === address));
  const named = hosts.flatMap((host) => findAddress(host, cluster) ?? []).filter(isOurs);
  if (named.length < hosts.length) return removeOrphans(context, hosts);

  const addresses = [...new Set(named)];
  const request: PlanRequest = { kind: 'hosts', hosts: addresses, force: force ? addresses : [] };
  // A host's health counts here only when the balancers change, or the registry may have to.
  const withoutHealth =
    !cluster.record.images && addresses.every((address) => cluster.record.hosts.get(address)?.role === 'node');
  const input = await observeCluster(context, request, {
    desired: withoutAddresses(cluster.desired, addresses),
    adjustScope: (scope) => ({ ...scope, withoutHealth }),
  });
  const plan = planMembership(input);
  const leaving = isRefused(plan)
    ? []
    : addresses.filter((address) => !plan.blocked.some(({ host }) => host === address));
  const listed = leaving.filter((address) => cluster.desired.hosts.some((host) => host.address === address));
  const commit = (): Promise<void> =>
    recordRemoval(context, leaving, {
      applied: withoutAddresses(cluster.record.applied ?? cluster.desired, leaving),
      change: (text, path) => withoutHosts(text, path, leaving),
      description: `took out ${formatList(leaving)}`,
    });
  const fileEdit = listed.length > 0 ? `take out ${formatList(listed)}` : undefined;
  return confirmAndRun(context, { input, plan: { ...plan, fileEdit }, commit });
}

/** A host that is not on record can be removed only if it is an etcd member with no Node, such as one that a failed join left. */
async function removeOrphans(context: CommandContext, hosts: readonly string[]): Promise<CommandResult> {
  const { cluster } = context;
  const input = await observeCluster(context, OBSERVE_ONLY);
  const members = hosts.map((host) => {
    const { node, member } = findUnmanaged(input, parseEndpoint(host)?.address ?? host);
    if (node) {
      throw new OperatorError({
        code: 'not-managed',
        message: `${node.name} was not added by muster, which has no login for it and leaves it alone.`,
        next: 'Drain it and delete its Node with kubectl. An etcd member that then remains is an orphan, which this command removes.',
      });
    }
    if (member) return member;
    throw unknownHost(
      hosts.find((each) => !cluster.record.hosts.has(findAddress(each, cluster) ?? '')) ?? host,
      cluster,
    );
  });
  return confirmAndRun(context, { input, plan: planMemberRemoval(input, members) });
}
