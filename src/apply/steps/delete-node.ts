import type { LiveNode } from '../../model/live.js';
import { Refusal } from '../../model/problem.js';
import type { StepOf } from '../../model/step.js';
import { list } from '../../model/words.js';
import { finalizersOf, fullName, isEvictable } from '../../model/workload.js';
import type { StepContext } from '../step-context.js';

const API_MS = 20_000;
/** Time for a controller manager to take over from a dead one, and for a storage driver to detach. */
const RELEASE_MS = 120_000;

/** For a host that has been wiped, so that nothing can be running there. */
export function deleteNode(context: StepContext): Promise<void> {
  return removeNode(context, 'stopped');
}

export async function forceRemove({ grounds }: StepOf<'force-remove'>, context: StepContext): Promise<void> {
  // A first master that was lost during its init leaves no cluster behind.
  if (context.record.identity) await removeNode(context, grounds === 'alive' ? 'running' : 'stopped');
  await context.update({ phase: 'tombstone', removal: undefined, fileEdit: undefined, balancer: undefined });
}

async function removeNode(context: StepContext, machine: 'stopped' | 'running'): Promise<void> {
  const { nodes, pods } = context.world.kube;
  const { name } = context.host;
  const node = await context.node();
  if (node && machine === 'stopped') await release(node, context);

  await context.confirm(API_MS, async () => {
    const found = await context.node();
    if (found) await nodes.delete(found);
    return found && (await context.node()) && 'its Node is still there, perhaps held by a finalizer';
  });

  // Kubernetes would collect what is left after a minute. Until then a static pod would tell kubeadm of a dead etcd.
  if ((await nodes.list(name)).length > 0) return;
  const left = (await pods.list(name)).filter((pod) => machine === 'stopped' || !isEvictable(pod));
  await Promise.all(left.map((pod) => pods.delete(pod, 'now')));
}

/** The Node goes last: once it is deleted, Kubernetes takes six minutes to detach what was attached to it. */
async function release(node: LiveNode, context: StepContext): Promise<void> {
  const { nodes, pods, storage } = context.world.kube;
  await context.confirm(API_MS, async () =>
    (await nodes.markOutOfService(node.name)) ? undefined : 'it is not tainted',
  );

  const timeoutMs = Math.min(context.session.desired.settings.drain.timeoutMs, RELEASE_MS);
  const held = await context.waitOut(timeoutMs, async () => {
    // The taint alone would leave pods terminating for a minute, and those that tolerate everything for ever.
    const found = await pods.list(node.name);
    await Promise.all(found.map((pod) => pods.delete(pod, 'now')));
    const stuck = found.filter((pod) => isEvictable(pod) && pod.finalizers.length > 0);
    if (stuck.length > 0)
      return list(
        stuck.map((pod) => `the pod ${fullName(pod)}${finalizersOf(pod)}`),
        3,
      );

    const attached = await storage.attachments(node.name);
    await Promise.all(attached.map((attachment) => storage.detach(attachment)));
    if (attached.length > 0)
      return list(
        attached.map((each) => `the volume ${each.volume ?? each.name}${finalizersOf(each)}`),
        3,
      );
    return (await context.node())?.attachedVolumes
      ? 'volumes that the controller manager has not yet let go'
      : undefined;
  });
  if (held === undefined) return;
  throw new Refusal({
    code: 'not-released',
    message: `${node.name} still has ${held}. Its Node stays, marked out of service.`,
    next: "muster strips no finalizer. Get the finalizer's controller or storage driver working, and run this again.",
  });
}
