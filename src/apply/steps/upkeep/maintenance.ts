import { messageOf, Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { findReadyApiServers } from '../../../observe/observe.js';
import { type Dependence, findDependence } from '../../../plan/safety/absence.js';
import { cannotDoWithout } from '../../../plan/upkeep/checks.js';
import type { StepContext } from '../../step-context.js';
import { liftCordon } from '../remove/cordon.js';

const STABLE_TIMEOUT_MS = 60_000;

export async function beginMaintenance(context: StepContext): Promise<void> {
  const { request, clients, session, host } = context;
  if (request.kind !== 'in-place' || !request.author) throw new Error('The request does not say who asks.');
  if (host.role === 'master') await requireOtherMasters(context);
  const maintenance = host.maintenance ?? { ...request.author, at: new Date(clients.clock.now()).toISOString() };
  await context.update({ maintenance, failure: undefined });
  // Every other watch must know before the host is switched off.
  await session.coordinator.share();
}

export async function endMaintenance({ uncordons }: StepOf<'end-maintenance'>, context: StepContext): Promise<void> {
  if (!uncordons) return context.update({ maintenance: undefined, cordonedFor: 'maintenance' });
  await liftCordon(context);
  await context.update({ maintenance: undefined, removal: undefined, cordonedFor: undefined });
}

/** Another master may have died during the drain. */
async function requireOtherMasters(context: StepContext): Promise<void> {
  const { clients, host } = context;
  let dependence: Dependence | undefined;
  const why = await context.poll(STABLE_TIMEOUT_MS, async () => {
    try {
      const [etcd, readyApiServers] = await Promise.all([
        context.record.identity?.externalEtcd ? undefined : clients.etcd.observe(),
        findReadyApiServers(clients, context.record),
      ]);
      dependence = findDependence(context.record, { etcd, readyApiServers }, { going: [host.address] });
    } catch (error) {
      dependence = { why: `etcd's health is unknown (${messageOf(error)})`, missing: [host] };
    }
    return dependence?.why;
  });
  if (why !== undefined && dependence) throw new Refusal(cannotDoWithout([host.name], dependence));
}
