import pLimit from 'p-limit';
import { catchWebhookError, type WebhookError } from '../../../kube/webhook-error.js';
import type { Pod } from '../../../model/workload.js';
import type { StepContext } from '../../step-context.js';

/** Fewer than the API client has connections, so that no request spends its time limit in a queue. */
const CONCURRENCY = 6;

/**
 * Deletes pods that cannot still be running. Returns the webhook that kept any of them.
 *
 * A webhook that guards deletions may itself have run in one of these pods. While it is down they are marked as failed
 * and evicted instead, as Kubernetes does on its own, so that their controllers start them elsewhere.
 */
export async function deleteStoppedPods(
  stopped: readonly Pod[],
  context: StepContext,
): Promise<WebhookError | undefined> {
  const { pods } = context.clients.kube;
  let isWebhookDown = false;
  const failAndEvict = async (pod: Pod): Promise<void> => {
    if (!pod.finished) await pods.markFailed(pod);
    await pods.evict(pod);
  };
  const remove = async (pod: Pod): Promise<WebhookError | undefined> => {
    // Once the webhook is known to be down, a deletion would only wait for its whole timeout.
    if (isWebhookDown && !(await catchWebhookError(failAndEvict(pod)))) return undefined;
    const error = await catchWebhookError(pods.delete(pod, 'now'));
    if (!error?.isDown) return error;
    isWebhookDown = true;
    return catchWebhookError(failAndEvict(pod));
  };
  const limit = pLimit(CONCURRENCY);
  return (await Promise.all(stopped.map((pod) => limit(remove, pod)))).find(Boolean);
}
