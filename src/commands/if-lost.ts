import { advice, muster } from '../model/advice.js';
import type { Loss } from '../model/loss.js';
import { OBSERVE_ONLY } from '../model/plan-request.js';
import { OperatorError } from '../model/problem.js';
import { assessLoss } from '../plan/status/if-lost.js';
import type { CommandContext } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { resolveHosts } from './resolve-host.js';

export async function assessLossOf(context: CommandContext, hosts: readonly string[]): Promise<Loss> {
  const addresses = resolveHosts(hosts, context.cluster);
  const input = await observeCluster(context, OBSERVE_ONLY, {
    adjustScope: (scope) => ({ ...scope, workloads: true, apiServers: true }),
  });
  const { api } = input.observed;
  if (api) return assessLoss(input, api, addresses);
  const message = input.record.identity
    ? 'The API does not answer, so the cluster is unknown.'
    : 'The cluster has not been created.';
  throw new OperatorError({ code: 'no-control-plane', message, next: advice`See its state with: ${muster('status')}` });
}
