import type { CaDependants, CaRotation } from '../model/ca-rotation.js';
import { OBSERVE_ONLY } from '../model/plan-request.js';
import { fullName } from '../model/workload.js';
import type { Clients } from '../observe/clients.js';
import type { RotationRequest } from '../plan/ca-rotation/checks.js';
import { planCaRotation, rotationFor } from '../plan/ca-rotation/plan.js';
import { isStale, isSystemPod, workloadOf } from '../plan/ca-rotation/stale-pods.js';
import { withRolloutFacts } from '../session/gather-input.js';
import { saveIfChanged } from '../session/record-store.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';

export async function rotateCa(context: CommandContext, request: RotationRequest): Promise<CommandResult> {
  const { session } = context;
  const input = await withRolloutFacts(await observeCluster(context, OBSERVE_ONLY), session, 'masters');
  const recorded = input.record.caRotation;
  const plan = planCaRotation(input, request, input.observed.api && (await findDependants(session.clients, recorded)));
  const commit = (): Promise<void> =>
    saveIfChanged(session.store, { fields: { caRotation: rotationFor(recorded, request) } });
  return confirmAndRun(context, { input, plan, commit });
}

async function findDependants({ kube }: Clients, rotation: CaRotation | undefined): Promise<CaDependants> {
  const [pods, tokenSecrets] = await Promise.all([kube.pods.list(), kube.trust.listTokenSecrets()]);
  const stale = pods.filter((pod) => isStale(pod, rotation));
  return {
    staleWorkloads: [...new Set(stale.filter(isSystemPod).map(workloadOf))],
    stalePods: stale.filter((pod) => !isSystemPod(pod)).map(fullName),
    tokenSecrets,
  };
}
