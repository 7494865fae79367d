import type { Document } from '../../model/desired.js';
import { groupOf } from '../../model/group.js';
import type { SettingChange, SharedDocuments } from '../../model/rollout.js';
import { isSameJson } from '../../util/equal.js';
import { mergeMappings } from '../../util/mapping.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { listChanges } from './config-diff.js';

/** Only `apply` brings a host up to its group, and only one that stays in its role. */
export function followsGroup({ access, recorded, wanted }: MatchedHost, { request }: PlanInput): boolean {
  return (
    request.kind === 'clusterfile' && access === 'logged-in' && wanted !== undefined && wanted.role === recorded?.role
  );
}

export function needsGroupKubelet(entry: MatchedHost, input: PlanInput): boolean {
  const { recorded, facts } = entry;
  if (!recorded || !followsGroup(entry, input)) return false;
  return !isSameJson(facts?.groupKubelet ?? {}, groupOf(input.desired, recorded).kubelet);
}

/** How its group's kubelet settings change a host. Where the group has no value, the cluster's shows. */
export function listGroupChanges(entry: MatchedHost, input: PlanInput): SettingChange[] {
  const { recorded, facts } = entry;
  if (!recorded || !needsGroupKubelet(entry, input)) return [];
  const over = (settings: Document | undefined): SharedDocuments => ({
    cluster: {},
    kubelet: mergeMappings(input.desired.userKubeadm.kubelet, settings),
    kubeProxy: {},
  });
  return listChanges(over(facts?.groupKubelet), over(groupOf(input.desired, recorded).kubelet));
}
