import { catchWebhookError } from '../../../kube/webhook-error.js';
import type { ObservedNode } from '../../../model/observed.js';
import { Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { isEvictable } from '../../../model/workload.js';
import { API_MS, type StepContext } from '../../step-context.js';
import { releaseNode, releaseTimeoutMs } from './release.js';
import { deleteStoppedPods } from './stopped-pods.js';
import { WebhookWait } from './webhook-wait.js';

/** For a host that has been wiped, so that nothing can be running there. */
export async function deleteNode(context: StepContext): Promise<void> {
  const webhooks = new WebhookWait(context);
  const node = await context.node();
  if (node && (await holdsWorkload(node, context))) await releaseNode(node, webhooks, context);
  await removeNode('stopped', webhooks, context);
}

export async function forceRemove({ grounds }: StepOf<'force-remove'>, context: StepContext): Promise<void> {
  // If the first master was lost during its init, there is no cluster to remove it from.
  if (context.record.identity) {
    const webhooks = new WebhookWait(context);
    const node = grounds === 'alive' ? undefined : await context.node();
    if (node) await releaseNode(node, webhooks, context);
    await requireFence(context);
    await removeNode(grounds === 'alive' ? 'running' : 'stopped', webhooks, context);
  }
  await context.update({ phase: 'tombstone', removal: undefined, fileEdit: undefined, balancer: undefined });
}

async function removeNode(machine: 'stopped' | 'running', webhooks: WebhookWait, context: StepContext): Promise<void> {
  const { nodes, pods } = context.clients.kube;
  const { name } = context.host;
  const timeoutMs = releaseTimeoutMs(context);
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
    const left = (await pods.listCached(name)).filter((pod) => machine !== 'running' || !isEvictable(pod));
    return deleteStoppedPods(left, context);
  });
}

/** A drain leaves none, unless the kubelet or the runtime was down. */
async function holdsWorkload({ name, attachedVolumes }: ObservedNode, { clients }: StepContext): Promise<boolean> {
  const [pods, attachments] = await Promise.all([clients.kube.pods.list(name), clients.kube.storage.attachments(name)]);
  return Boolean(attachedVolumes) || attachments.length > 0 || pods.some(isEvictable);
}

/** A fence that runs beside this step is the one before it in turn. Without it, a kubelet that boots brings its Node back. */
async function requireFence(context: StepContext): Promise<void> {
  const fence = context.turn.outcomeBefore;
  if (!fence) return;
  context.progress('waiting for the fence');
  if ((await fence) === 'done') return;
  throw new Refusal({
    code: 'not-fenced',
    message: `${context.host.name} is not fenced, so its Node stays. Its pods and volumes are released.`,
    next: 'Fix what stopped the fence, and run the same command again.',
  });
}
