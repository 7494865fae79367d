import { fullName, type Pod } from '../../../model/workload.js';
import { isStale, isSystemPod, type SystemPod, workloadOf } from '../../../plan/ca-rotation/stale-pods.js';
import { groupBy } from '../../../util/group.js';
import { RESTART_TIMEOUT_MS } from '../../checks.js';
import type { StepContext } from '../../step-context.js';

/** A program reads the CA when it starts. Those of the cluster itself, such as DNS and the pod network, start again. */
export async function restartSystemPods(context: StepContext): Promise<void> {
  const { kube } = context.clients;
  const [nodes, pods] = await Promise.all([kube.nodes.list(), kube.pods.list()]);
  const readyNodes = new Set(nodes.filter(({ ready }) => ready).map(({ name }) => name));
  const rotation = context.record.caRotation;
  // A pod on a host that is down could not be replaced. The next run finds it.
  const due = pods.filter(isSystemPod).filter((pod) => isStale(pod, rotation) && readyNodes.has(pod.node ?? ''));
  await Promise.all(
    [...groupBy(due, workloadOf).values()].map(async (replicas) => {
      for (const pod of replicas) await replace(pod, context);
    }),
  );
}

/** Waits until as many of its workload's pods are ready as before. */
async function replace(pod: SystemPod, context: StepContext): Promise<void> {
  const { pods } = context.clients.kube;
  const listReplicas = (): Promise<Pod[]> => pods.listOwnedBy(pod.owner);
  const countReady = (replicas: readonly Pod[]): number =>
    replicas.filter(({ ready, deletionAt }) => ready && deletionAt === undefined).length;
  const wanted = countReady(await listReplicas());

  await context.awaitResult(RESTART_TIMEOUT_MS, async () => {
    const eviction = await pods.evict(pod);
    return eviction.outcome === 'accepted' ? undefined : `${fullName(pod)} may not be evicted: ${eviction.why}`;
  });
  await context.awaitResult(RESTART_TIMEOUT_MS, async () =>
    countReady(await listReplicas()) >= wanted ? undefined : `the successor of ${fullName(pod)} is not ready`,
  );
}
