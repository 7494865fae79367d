import { type KubeadmInput, phaseConfig } from '../../host/kubeadm/input.js';
import type { Machine } from '../../host/machine.js';
import { PULL_MS } from '../../host/puller.js';
import { advice, muster } from '../../model/advice.js';
import { Refusal } from '../../model/problem.js';
import type { StepContext } from '../step-context.js';

// Behind an image shim even a running container's image cannot be found while the cluster's registry is down, so a
// container that is stopped might not start again. Without such a registry the runtime keeps what is in use.

/** Refuses unless the kubelet of the step's host can get these container images. */
export async function requireImages(
  context: StepContext,
  list: (machine: Machine) => Promise<readonly string[]> | readonly string[],
): Promise<void> {
  const { registry } = context.record;
  if (!registry) return;
  const { name } = context.label;
  const machine = await context.connect();
  const images = await list(machine);
  if (images.length === 0) return;
  context.announce('checking that it can get its container images', PULL_MS);
  const result = await machine.puller.pull(images);
  if (result.kind === 'unchecked') context.warn(`${name} has no crictl, so its container images were not checked.`);
  if (result.kind !== 'missing') return;
  throw new Refusal({
    code: 'cannot-pull',
    message: `${name} cannot get ${result.image} from ${registry.domain} or from anywhere else, so this step has stopped nothing.\n${result.error}`,
    next: advice`If the registry or the image shim is down, run: ${muster('apply')}\nIf the registry lacks that image, push it there.`,
  });
}

/** Before the host's control plane or its balancer restarts. */
export function requireStaticImages(context: StepContext): Promise<void> {
  return requireImages(context, ({ puller }) => puller.listStatic());
}

/** Before kubeadm writes a master's manifests. */
export function requireControlPlaneImages(input: KubeadmInput, context: StepContext): Promise<void> {
  return requireImages(context, async ({ puller }) =>
    (await puller.listForKubeadm(phaseConfig(input))).filter((image) => !/\/(coredns|kube-proxy|pause):/.test(image)),
  );
}
