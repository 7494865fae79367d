import type { Problem } from '../../model/problem.js';
import { kubernetesPrograms } from '../../model/release.js';
import { compareVersions, minorOf } from '../../model/version.js';
import { formatList } from '../../util/words.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { type PlanInput, wantedSoftware } from '../plan-input.js';
import { checkBundle } from '../software/bundle.js';
import { hasOurKubernetes } from '../software/release.js';
import { isSupportedSkew } from '../software/version-skew.js';
import { checkEtcdFloor } from './etcd-floors.js';

/** What forbids going to `target` from the versions that the hosts have. */
export function checkUpgrade(target: string, hosts: readonly MatchedHost[], input: PlanInput): Problem | undefined {
  const { desired, observed } = input;
  const servers = hosts.flatMap(({ facts }) => facts?.apiServer?.version ?? []).sort(compareVersions);
  const [oldest = target, newest = target] = [servers[0], servers.at(-1)];
  if (compareVersions(target, newest) < 0) {
    const message = `The Clusterfile says Kubernetes ${target}, but the cluster is at ${newest}, and is never downgraded.`;
    return { code: 'downgrade', message, next: `Set the version in the Clusterfile to ${newest}.` };
  }
  if (minorOf(target) > minorOf(oldest) + 1) {
    const message = `From ${oldest} to ${target} is more than one minor version.`;
    return { code: 'skipped-minor', message, next: `Upgrade to 1.${minorOf(oldest) + 1} first.` };
  }
  const behind = hosts.filter(({ node }) => {
    const minor = minorOf(node?.kubeletVersion ?? target);
    return minor < minorOf(target) && !isSupportedSkew(minor, minorOf(target));
  });
  if (behind.length > 0) {
    const message = `The kubelet of ${formatList(behind.map(({ name }) => name))} would be too far behind ${target}.`;
    return {
      code: 'version-skew',
      message,
      next: `First finish the upgrade to ${oldest}, or remove what cannot be upgraded.`,
    };
  }
  const oldEtcd = checkEtcdFloor(oldest, target, input);
  if (oldEtcd) return oldEtcd;
  const source = wantedSoftware(input);
  if (source.kind === 'prepared' && source.installCommand === '') {
    const message = `The Clusterfile says Kubernetes ${target}, but not how a host gets that version's kubeadm and kubelet.`;
    return { code: 'no-install-command', message, next: 'Set upgrade.installCommand in Settings.' };
  }
  const theirs = hosts.filter((entry) => entry.access === 'logged-in' && !hasOurKubernetes(entry));
  if (source.kind === 'release' && !observed.assumed && theirs.length > 0 && !desired.settings.upgrade.installCommand) {
    const message = `muster did not install the kubelet of ${formatList(theirs.map(({ name }) => name))}, and so does not replace it.`;
    return { code: 'no-install-command', message, next: 'Set upgrade.installCommand in Settings, for those hosts.' };
  }
  const programs = source.kind === 'release' ? kubernetesPrograms(target) : [];
  return hosts.map(({ facts }) => checkBundle(programs, facts?.architecture, input)).find(Boolean);
}
