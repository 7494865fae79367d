import type { HostFacts } from '../../model/host-facts.js';
import { IMAGE_SHIM_SOCKET } from '../../model/sealos.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { needsSoftware } from '../software/image-steps.js';
import { type Finding, orIgnore } from './finding.js';

/** Whether a host fits the cluster's rootfs image. */
export function* checkImageFit(
  entry: MatchedHost,
  facts: HostFacts,
  entries: readonly MatchedHost[],
  input: PlanInput,
): Iterable<Finding> {
  const [{ name }, { joinFacts }] = [entry, facts];
  const source = currentSoftware(input);
  if (source.kind !== 'image' || !joinFacts) return;
  const members = entries.flatMap((each) => (each.recorded?.phase === 'joined' && each.facts) || []);

  const isFromImage = joinFacts.hasImages === true || entry.recorded?.uninstall !== undefined;
  if (needsSoftware(entry) && !isFromImage && joinFacts.commands?.includes('containerd')) {
    yield {
      code: 'own-runtime',
      message: `${name} has a containerd of its own. ${source.reference} would replace it, and delete its containers and volumes when the host leaves.`,
      next: 'Uninstall containerd there, or use another host.',
    };
  }

  const usesShim = input.images?.usesShim === true || members.some(({ hasImageShim }) => hasImageShim);
  if (!needsSoftware(entry) && usesShim && !facts.hasImageShim) {
    yield {
      code: 'no-image-shim',
      message: `${name} has its own kubeadm and kubelet, and no image shim at ${IMAGE_SHIM_SOCKET}, through which this cluster's kubelets get their images.`,
      next: `Uninstall kubeadm, the kubelet and the container runtime there, and muster installs ${source.reference}.`,
    };
  }

  const served = servedArchitectures(members, entries);
  if (facts.architecture !== undefined && served.length > 0 && !served.includes(facts.architecture)) {
    yield {
      code: 'other-architecture',
      message: `${name} is ${facts.architecture}, and the cluster's registry has containers for ${served.join(' and ')}.`,
      ...orIgnore(`Use an ${served.join(' or ')} host, or push images for both to the registry first.`, 'Architecture'),
    };
  }
}

/** The registry is filled for one architecture. A member of another shows that somebody has added the rest. */
function servedArchitectures(members: readonly HostFacts[], entries: readonly MatchedHost[]): string[] {
  const first = entries.find(({ facts, wanted }) => facts && wanted?.role === 'master');
  const hosts = members.length > 0 ? members : [first?.facts];
  return [...new Set(hosts.flatMap((facts) => facts?.architecture ?? []))];
}
