import { hasFreshLease } from '../../../model/observed.js';
import type { CordonRecord, HostRecord } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import { fullName, isEvictable, isPinned, type Pod } from '../../../model/workload.js';
import { API_MS, type StepContext } from '../../step-context.js';

export async function cordon({ stays, operation = 'upgrade' }: StepOf<'cordon'>, context: StepContext): Promise<void> {
  const node = await context.node();
  if (!node) return;
  const { host } = context;
  const removal = host.removal ?? { ourCordon: !node.cordoned, baseline: await measureBaseline(node.name, context) };
  // A host that never finished joining keeps its phase, since an abort could not return it to service.
  const phase = host.phase === 'joined' && !stays ? 'removing' : host.phase;
  const cordonedFor = stays ? operation : 'removal';
  if (removal !== host.removal || phase !== host.phase || cordonedFor !== host.cordonedFor)
    await context.update({ phase, removal, cordonedFor });
  await setCordon(true, context);
}

/** A host in maintenance keeps its cordon. `also` is recorded in the same change. */
export async function returnToService(context: StepContext, also?: Partial<HostRecord>): Promise<void> {
  const joined = { phase: 'joined', fileEdit: undefined, ...also } as const;
  if (context.host.maintenance) return context.update({ ...joined, cordonedFor: 'maintenance' });
  await liftCordon(context);
  await context.update({ ...joined, removal: undefined, cordonedFor: undefined });
}

/** A cordon that was there before ours stays. */
export async function liftCordon(context: StepContext): Promise<void> {
  if (context.host.removal?.ourCordon) await setCordon(false, context);
}

async function setCordon(cordoned: boolean, context: StepContext): Promise<void> {
  await context.clients.kube.nodes.setCordon(context.host.name, cordoned);
  await context.awaitResult(API_MS, async () => {
    const node = await context.node();
    return !node || node.cordoned === cordoned ? undefined : `it is ${node.cordoned ? 'still' : 'not'} cordoned`;
  });
}

/**
 * How many pods each workload has available. It is measured before any host is drained and then recorded, so that
 * neither another drain nor a second run lowers the number to wait for.
 */
async function measureBaseline(name: string, { clients: { kube } }: StepContext): Promise<CordonRecord['baseline']> {
  const pods = (await kube.pods.listCached(name)).filter(isEvictable);
  if (pods.length === 0) return [];
  const [volumes, nodes] = await Promise.all([kube.storage.volumes(), kube.nodes.list()]);
  const owners = new Map(pods.flatMap(({ owner }) => (owner ? [[`${owner.kind}/${fullName(owner)}`, owner]] : [])));
  const controllers = await Promise.all([...owners.values()].map((owner) => kube.pods.controller(owner)));

  // A pod stays Ready for most of a minute after its host has died.
  const running = new Set(nodes.filter(hasFreshLease).map((node) => node.name));
  const serves = (pod: Pod): boolean => pod.ready && running.has(pod.node ?? '');
  return controllers.flatMap((controller) => {
    if (!controller || controller.pods.some((pod) => pod.node === name && isPinned(pod, volumes))) return [];
    return [
      { owner: controller.owner, available: Math.min(controller.available, controller.pods.filter(serves).length) },
    ];
  });
}
