import { pinnedEtcdTag } from '../../model/kubeadm.js';
import type { Problem } from '../../model/problem.js';
import { compareVersions, minorOf } from '../../model/version.js';
import type { PlanInput } from '../plan-input.js';

/** The minor versions of Kubernetes that bring a new one of etcd, with what etcd's upgrade guide asks for before it. */
const FLOORS = [
  { kubernetes: 34, etcd: '3.6', floor: '3.5.26', risk: 'members that were removed may come back' },
  { kubernetes: 37, etcd: '3.7', floor: '3.6.11', risk: 'old and new members may not work together' },
];

/** Once one member has the new version, the way out is forward. */
export function checkEtcdFloor(oldest: string, target: string, { desired, observed }: PlanInput): Problem | undefined {
  const crossed = FLOORS.find(({ kubernetes }) => minorOf(oldest) < kubernetes && minorOf(target) >= kubernetes);
  if (!crossed || pinnedEtcdTag(desired.kubeadm) !== undefined || desired.settings.upgrade.allowOldEtcd)
    return undefined;
  const { kubernetes, etcd, floor, risk } = crossed;
  const members = observed.etcd?.members ?? [];
  const old = members.find(({ version }) => version && compareVersions(version, floor) < 0);
  if (!old || members.some(({ version }) => version && compareVersions(version, `${etcd}.0`) >= 0)) return undefined;
  return {
    code: 'etcd-too-old',
    message: `${target} brings etcd ${etcd}, which asks for ${floor} or later before it, and ${old.name} has ${old.version}. Otherwise ${risk}.`,
    next: `First upgrade to the latest patch release of Kubernetes 1.${kubernetes - 1}. If its etcd is still older, accept the risk with upgrade.allowOldEtcd: true in Settings.`,
  };
}
