import { catchWebhookError, type WebhookError } from '../../../kube/webhook-error.js';
import type { ObservedNode } from '../../../model/observed.js';
import { Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { finalizersOf, fullName, isEvictable } from '../../../model/workload.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';
import { deleteStoppedPods } from './stopped-pods.js';
import { WebhookWait } from './webhook-wait.js';

const API_MS = 20_000;
/** Time for a controller manager to take over from a dead one, and for a storage driver to detach. */
const RELEASE_MS = 120_000;

/** For a host that has been wiped, so that nothing can be running there. */
export function deleteNode(context: StepContext): Promise<void> {
  return removeNode(context, 'wiped');
}

export async function forceRemove({ grounds }: StepOf<'force-remove'>, context: StepContext): Promise<void> {
  // If the first master was lost during its init, there is no cluster to remove it from.
  if (context.record.identity) await removeNode(context, grounds === 'alive' ? 'running' : 'stopped');
  await context.update({ phase: 'tombstone', removal: undefined, fileEdit: undefined, balancer: undefined });
}

async function removeNode(context: StepContext, machine: 'wiped' | 'stopped' | 'running'): Promise<void> {
  const { nodes, pods } = context.clients.kube;
  const { name } = context.host;
  const timeoutMs = Math.min(context.session.desired.settings.drain.timeoutMs, RELEASE_MS);
  const webhooks = new WebhookWait(context);
  const node = await context.node();
  const needsRelease = node && (machine === 'wiped' ? await holdsWorkload(node, context) : machine === 'stopped');
  if (needsRelease) await release(node, timeoutMs, webhooks, context);
  await awaitFence(context);

  await webhooks.retry(timeoutMs, async () => {
    const found = await context.node();
    const blocker = found && (await catchWebhookError(nodes.delete(found)));
    // The scheduler may have sent the webhook's new pod to this very Node.
    if (blocker && machine !== 'running') await deleteStoppedPods(await pods.list(name), context);
    return blocker;
  });
  await context.awaitResult(API_MS, async () => {
    const found = await context.node();
    if (!found) return undefined;
    await nodes.delete(found);
    return (await context.node()) ? 'its Node is still there, perhaps held by a finalizer' : undefined;
  });

  // Kubernetes would delete the remaining pods after a minute. Until then, kubeadm would take a dead master's mirror
  // pod for an etcd member.
  if ((await nodes.list(name)).length > 0) return;
  await webhooks.retry(timeoutMs, async () => {
    const left = (await pods.list(name)).filter((pod) => machine !== 'running' || !isEvictable(pod));
    return deleteStoppedPods(left, context);
  });
}

/** A drain leaves none, unless the kubelet or the runtime was down. */
async function holdsWorkload({ name, attachedVolumes }: ObservedNode, { clients }: StepContext): Promise<boolean> {
  const [pods, attachments] = await Promise.all([clients.kube.pods.list(name), clients.kube.storage.attachments(name)]);
  return Boolean(attachedVolumes) || attachments.length > 0 || pods.some(isEvictable);
}

/** The step before it in turn is the fence, without which a kubelet that boots would bring the Node back. */
async function awaitFence(context: StepContext): Promise<void> {
  await context.awaitTurn('to delete the Node');
  if (((await context.turn.outcomeBefore) ?? 'done') === 'done') return;
  throw new Refusal({
    code: 'not-fenced',
    message: `${context.host.name} is not fenced, so its Node stays. Its pods and volumes are released.`,
    next: 'Fix what stopped the fence, and run the same command again.',
  });
}

/** The Node goes last: once it is deleted, Kubernetes takes six minutes to detach what was attached to it. */
async function release(
  node: ObservedNode,
  timeoutMs: number,
  webhooks: WebhookWait,
  context: StepContext,
): Promise<void> {
  const { nodes } = context.clients.kube;
  const taint = (): Promise<void> =>
    context.awaitResult(API_MS, async () =>
      (await nodes.markOutOfService(node.name)) ? undefined : 'it is not tainted',
    );
  let isTainted = false;
  let blocker: WebhookError | undefined;

  const held = await context.poll(timeoutMs, async () => {
    // A webhook that blocks the taint may have run on this host, so the pods are released even without the taint.
    const taintBlocker = isTainted ? undefined : webhooks.note(await catchWebhookError(taint()));
    isTainted = !taintBlocker;
    const remaining = await releaseOnce(node.name, context);
    blocker = remaining && (webhooks.note(remaining.blocker) ?? taintBlocker);
    return remaining && `${remaining.what}${blocker ? `, behind the webhook ${blocker.webhook}` : ''}`;
  });
  if (held === undefined) return;
  throw new Refusal({
    code: 'not-released',
    message: `${node.name} still has ${held}. Its Node stays${isTainted ? ', marked out of service' : ''}.${blocker ? `\n${blocker.message}` : ''}`,
    next:
      blocker?.problem.next ??
      "muster does not remove finalizers. Get the finalizer's controller or storage driver working, and run this again.",
  });
}

/** Deletes the Node's pods, and then its volume attachments. Returns what is left. */
async function releaseOnce(
  name: string,
  context: StepContext,
): Promise<{ what: string; blocker?: WebhookError } | undefined> {
  const { pods, storage } = context.clients.kube;
  // The taint alone would leave pods terminating for a minute, and those that tolerate everything for ever.
  const found = await pods.list(name);
  const blocker = await deleteStoppedPods(found, context);
  if (blocker) return { what: 'pods', blocker };
  const stuck = found.filter((pod) => isEvictable(pod) && pod.finalizers.length > 0);
  if (stuck.length > 0)
    return {
      what: formatList(
        stuck.map((pod) => `the pod ${fullName(pod)}${finalizersOf(pod)}`),
        3,
      ),
    };

  const attached = await storage.attachments(name);
  if (attached.length > 0) {
    const volumes = attached.map((each) => `the volume ${each.volume ?? each.name}${finalizersOf(each)}`);
    const detaching = Promise.all(attached.map((attachment) => storage.detach(attachment)));
    return { what: formatList(volumes, 3), blocker: await catchWebhookError(detaching) };
  }
  return (await context.node())?.attachedVolumes
    ? { what: 'volumes that the controller manager has not yet detached' }
    : undefined;
}
