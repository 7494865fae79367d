import { OBSERVE_ONLY } from '../model/plan-request.js';
import type { Status } from '../model/status.js';
import { observeRollout } from '../observe/rollout.js';
import { withHealthProblems } from '../plan/status/health.js';
import { statusOf } from '../plan/status/status.js';
import type { CommandContext } from './context.js';
import { observeCluster } from './observe-cluster.js';

export async function readStatus(context: CommandContext): Promise<Status> {
  const { clients, targets, store } = context.session;
  const masters = [...store.record.hosts.values()].filter(({ role, phase }) => role === 'master' && phase === 'joined');
  // Side by side, so that asking the masters' parts makes a status no slower.
  const [input, rollout] = await Promise.all([
    observeCluster(context, OBSERVE_ONLY),
    observeRollout(
      clients,
      targets,
      masters.map(({ address }) => address),
      () => [],
    ),
  ]);
  return withHealthProblems(statusOf(input), { ...input, observed: { ...input.observed, rollout } });
}
