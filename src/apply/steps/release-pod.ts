import type { StepOf } from '../../model/step.js';
import { list } from '../../model/words.js';
import { finalizersOf } from '../../model/workload.js';
import type { StepContext } from '../step-context.js';

const RELEASE_MS = 60_000;

/** The volumes are detached first, so that the pod's replacement never starts beside a writer. */
export async function releasePod(
  { name: node, pod, volumes }: StepOf<'release-pod'>,
  context: StepContext,
): Promise<void> {
  const { nodes, pods } = context.world.kube;
  // A node that has come back ends its own pods.
  if ((await nodes.list(node))[0]?.ready) return;

  await detach(volumes, node, context);
  await pods.delete(pod, 'now');
  await context.confirm(RELEASE_MS, async () => {
    const left = (await pods.list(node)).find(({ uid }) => uid === pod.uid);
    return left && `the pod is still there${finalizersOf(left)}`;
  });
  // While the pod was there, Kubernetes may have asked for its volumes again, and would hold those for six minutes.
  await detach(volumes, node, context);
}

async function detach(volumes: readonly string[], node: string, context: StepContext): Promise<void> {
  const { storage } = context.world.kube;
  const attached = (await storage.attachments()).filter(
    (each) => each.node === node && volumes.includes(each.volume ?? ''),
  );
  if (attached.length === 0) return;
  await Promise.all(attached.map((attachment) => storage.detach(attachment)));
  await context.confirm(RELEASE_MS, async () => {
    const left = (await storage.attachments()).filter((each) => attached.some(({ uid }) => uid === each.uid));
    return list(left.map((each) => `the volume ${each.volume} is still attached${finalizersOf(each)}`)) || undefined;
  });
}
