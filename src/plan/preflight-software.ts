import type { DesiredCluster } from '../model/desired.js';
import { ownCriSocket } from '../model/kubeadm.js';
import type { Fitness } from '../model/live.js';
import type { Problem } from '../model/problem.js';
import { minorOf, OLDEST_MINOR } from '../model/version.js';
import { list } from '../model/words.js';

/** Whether the host has what kubeadm needs in order to join a cluster of this `version`. */
export function* checkSoftware(
  name: string,
  fitness: Fitness,
  desired: DesiredCluster,
  version: string | undefined,
): Iterable<Problem> {
  const { kubeadm: documents, images } = desired;
  const { kubeadm, kubelet } = fitness;
  const runtime = fitness.criSocket ?? ownCriSocket(documents);
  const missing = [!kubeadm && 'kubeadm', !kubelet && 'kubelet', !runtime && 'running container runtime'];
  if (missing.some(Boolean)) {
    yield {
      code: kubeadm && kubelet ? 'no-runtime' : 'not-prepared',
      message: `${name} is not prepared: it has ${list(missing.flatMap((part) => (part ? `no ${part}` : [])))}.`,
      next: `Install and start what is missing.${images.length > 0 ? ' muster does not install spec.image.' : ''}`,
    };
  }

  const minor = minorOf(version ?? '');
  const install = `Install kubeadm and the kubelet of Kubernetes 1.${Math.max(minor, OLDEST_MINOR)} there.`;
  if (kubeadm && minorOf(kubeadm) < OLDEST_MINOR) {
    yield {
      code: 'version',
      message: `${name} has kubeadm ${kubeadm}, and muster needs 1.${OLDEST_MINOR} or later.`,
      next: install,
    };
  } else if (kubeadm && kubelet && version && (minorOf(kubeadm) !== minor || !mayServe(minorOf(kubelet), minor))) {
    const message = `${name} has kubeadm ${kubeadm} and kubelet ${kubelet}, but the cluster's version is ${version}.`;
    yield { code: 'version', message, next: install };
  }

  if (fitness.swapOn && documents.kubelet.failSwapOn !== false) {
    const next =
      'Turn it off there (swapoff -a, and /etc/fstab), or set failSwapOn: false in the KubeletConfiguration.';
    yield { code: 'swap', message: `${name} has swap on, so its kubelet would not start.`, next };
  }
}

/** A kubelet may trail the API server, by three minors from 1.29 and by one before, but never lead it. */
function mayServe(kubelet: number, cluster: number): boolean {
  return kubelet <= cluster && kubelet >= cluster - (cluster >= 29 ? 3 : 1);
}
