import type { JoinFacts } from '../../model/host-facts.js';
import { kubeletArgument, ownCriSocket } from '../../model/kubeadm.js';
import type { Problem } from '../../model/problem.js';
import type { ProgramName } from '../../model/release.js';
import { minorOf, OLDEST_MINOR } from '../../model/version.js';
import { formatList } from '../../util/words.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { needsSoftware } from '../software/image-steps.js';
import { checkInstall, isTheirs } from '../software/release.js';
import { isSupportedSkew } from '../software/version-skew.js';

/** Whether the host has what kubeadm needs in order to join a cluster of this `version`. */
export function* checkSoftware(
  entry: MatchedHost,
  joinFacts: JoinFacts,
  input: PlanInput,
  version: string | undefined,
): Iterable<Problem> {
  const { name } = entry;
  const { kubeadm: documents } = input.desired;
  // A host is checked as it will be once it has the software that muster brings.
  const source = currentSoftware(input);
  const brings = (program: ProgramName): boolean =>
    source.kind === 'release' ? !isTheirs(program, entry, input) : source.kind === 'image' && needsSoftware(entry);
  const { kubeadm, kubelet } = brings('kubelet') ? { kubeadm: source.version, kubelet: source.version } : joinFacts;
  const runtime = brings('containerd') || (joinFacts.criSocket ?? ownCriSocket(documents));
  const cannotInstall = checkInstall(entry, input);
  if (cannotInstall) yield cannotInstall;
  const missing = [!kubeadm && 'kubeadm', !kubelet && 'kubelet', !runtime && 'running container runtime'];
  if (missing.some(Boolean)) {
    yield {
      code: kubeadm && kubelet ? 'no-runtime' : 'not-prepared',
      message: `${name} is not prepared: it has ${formatList(missing.flatMap((part) => (part ? `no ${part}` : [])))}.`,
      next:
        source.kind === 'release'
          ? 'muster never takes over what somebody else has installed. Complete and start that, or uninstall it.'
          : 'To have muster install them, set install.kubernetes in Settings. Or install and start them yourself.',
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
  } else if (
    kubeadm &&
    kubelet &&
    version &&
    (minorOf(kubeadm) !== minor || !isSupportedSkew(minorOf(kubelet), minor))
  ) {
    const message = `${name} has kubeadm ${kubeadm} and kubelet ${kubelet}, but the cluster's version is ${version}.`;
    yield { code: 'version', message, next: install };
  }

  if (
    joinFacts.swapOn &&
    source.kind !== 'release' &&
    kubeletArgument(documents.join, 'fail-swap-on') !== 'false' &&
    !(source.kind === 'image' && needsSoftware(entry)) &&
    documents.kubelet.failSwapOn !== false
  ) {
    const next =
      'Turn it off there (swapoff -a, and /etc/fstab), or set failSwapOn: false in the KubeletConfiguration.';
    yield { code: 'swap', message: `${name} has swap on, so its kubelet would not start.`, next };
  }
}
