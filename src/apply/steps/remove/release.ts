import { catchWebhookError, type WebhookError } from '../../../kube/webhook-error.js';
import type { ObservedNode } from '../../../model/observed.js';
import { Refusal } from '../../../model/problem.js';
import { finalizersOf, fullName, isEvictable } from '../../../model/workload.js';
import { formatList } from '../../../util/words.js';
import { API_MS, type StepContext } from '../../step-context.js';
import { deleteStoppedPods } from './stopped-pods.js';
import type { WebhookWait } from './webhook-wait.js';

/** Time for a controller manager to take over from a dead one, and for a storage driver to detach. */
const RELEASE_MS = 120_000;

export function releaseTimeoutMs({ session }: StepContext): number {
  return Math.min(session.desired.settings.drain.timeoutMs, RELEASE_MS);
}

/** Frees the pods and volumes of a stopped host. Once its Node is deleted, Kubernetes takes six minutes to detach them. */
export async function releaseNode(node: ObservedNode, webhooks: WebhookWait, context: StepContext): Promise<void> {
  const { nodes } = context.clients.kube;
  const taint = (): Promise<void> =>
    context.awaitResult(API_MS, async () =>
      (await nodes.markOutOfService(node.name)) ? undefined : 'it is not tainted',
    );
  let isTainted = false;
  let blocker: WebhookError | undefined;

  const held = await context.poll(releaseTimeoutMs(context), async () => {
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
