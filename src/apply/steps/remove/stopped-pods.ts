import pLimit from 'p-limit';
import { catchWebhookError, type WebhookError } from '../../../kube/webhook-error.js';
import type { Pod } from '../../../model/workload.js';
import type { StepContext } from '../../step-context.js';

/** Fewer than the API client has connections, so that no request spends its time limit in a queue. */
const AT_ONCE = 6;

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
    // Each try would cost the webhook's whole timeout.
    if (isWebhookDown && !(await catchWebhookError(failAndEvict(pod)))) return undefined;
    const error = await catchWebhookError(pods.delete(pod, 'now'));
    if (!error?.isDown) return error;
    isWebhookDown = true;
    return catchWebhookError(failAndEvict(pod));
  };
  const inTurn = pLimit(AT_ONCE);
  return (await Promise.all(stopped.map((pod) => inTurn(remove, pod)))).find(Boolean);
}
