import { fullName, type Pod } from '../model/workload.js';
import { formatList } from '../util/words.js';
import type { StepContext } from './step-context.js';

/** Long enough for a controller manager to become leader, and for a pod's grace period. */
const REPLACED_MS = 180_000;

/** Deletes the `chosen` pods of DaemonSets on the step's host, and waits until their successors are as ready as they were. */
export async function restartPods(chosen: (pod: Pod) => boolean, context: StepContext): Promise<void> {
  const { pods } = context.clients.kube;
  const list = async (): Promise<Pod[]> =>
    (await pods.list(context.host.name)).filter((pod) => pod.owner?.kind === 'DaemonSet' && chosen(pod));
  const old = await list();
  await Promise.all(old.map((pod) => pods.delete(pod, 'gracefully')));
  await context.awaitResult(REPLACED_MS, async () => {
    const fresh = (await list()).filter(({ uid }) => !old.some((pod) => pod.uid === uid));
    const waiting = old.filter(
      ({ namespace, owner, ready }) =>
        !fresh.some((pod) => pod.namespace === namespace && pod.owner?.name === owner?.name && (pod.ready || !ready)),
    );
    return waiting.length === 0 ? undefined : `no pod is ready in the place of ${formatList(waiting.map(fullName))}`;
  });
}
