import type { HostFacts } from '../../model/host-facts.js';
import { hasFreshLease, type Observed } from '../../model/observed.js';
import { type ClusterRecord, isForcedOut, isInService } from '../../model/record.js';
import type { PlanInput } from '../plan-input.js';
import type { MatchedHost } from './match-hosts.js';

/** From here on, a host that is listed again must be wiped and joined again. */
export function isPastPointOfNoReturn({ recorded, member }: MatchedHost, { observed }: PlanInput): boolean {
  if (recorded?.phase === 'removing') return recorded.role === 'master' && observed.etcd !== undefined && !member;
  return recorded !== undefined && (recorded.phase === 'wiping' || isForcedOut(recorded));
}

/** The recorded machine, with no trace of Kubernetes on it and none of it still running. */
export function hasNoKubernetes({ access, facts, node, member }: MatchedHost): boolean {
  return access === 'logged-in' && facts.kubernetesFiles.length === 0 && !hasFreshLease(node) && !member?.answers;
}

/**
 * Somebody has reset it by hand, and may have given it other work, so nothing on it is deleted. That does not hold in the
 * middle of our own join or wipe, which can leave files behind though the usual traces are missing.
 */
export function hasNothingToWipe(entry: MatchedHost): boolean {
  const { recorded, wanted } = entry;
  if (!recorded || recorded.wipeBegun || !hasNoKubernetes(entry)) return false;
  return isForcedOut(recorded) || (isInService(recorded) && !wanted);
}

export function nothingToWipe({ name }: MatchedHost): string {
  return `${name} has no trace of this cluster, so nothing on it is deleted.`;
}

/** The part of a joined host that the cluster no longer has. Such a host is an orphan. */
export function missingPart(
  { recorded, node, member }: MatchedHost,
  { api, etcd }: Observed,
): 'Node' | 'etcd member' | undefined {
  if (api && !node) return 'Node';
  return etcd && recorded?.role === 'master' && !member ? 'etcd member' : undefined;
}

/** The recorded machine answers, but its etcd and all its Kubernetes files are gone, as after a `kubeadm reset`. */
export function hasLostData({ access, facts }: MatchedHost): boolean {
  return access === 'logged-in' && facts.kubernetesFiles.length === 0 && !facts.hasEtcdData;
}

/** Whether nothing that is done on this master through SSH can bring its etcd back. */
export function isMissing(entry: MatchedHost): boolean {
  return entry.access !== 'logged-in' || hasLostData(entry);
}

/** Our kubeadm finished there, and made this cluster. An init may have finished, and another master's been recorded instead. */
export function hasFinishedKubeadm({ joinMarker, ca }: HostFacts, { lineage, identity }: ClusterRecord): boolean {
  return (
    joinMarker?.finished === true && joinMarker.lineage === lineage && ca !== undefined && ca === (identity?.ca ?? ca)
  );
}

/** An earlier run's kubeadm has finished there, and only its result is left to confirm. */
export function awaitsConfirmation({ recorded, facts, node }: MatchedHost, record: ClusterRecord): boolean {
  if (recorded?.phase !== 'joining' || !facts) return false;
  return hasFinishedKubeadm(facts, record) && (node !== undefined || !record.identity);
}
