import type { HostHealth, HostRepair } from '../../model/health.js';
import type { HostRecord } from '../../model/record.js';
import { CONTROL_PLANE_PARTS } from '../../model/rollout.js';
import { formatList } from '../../util/words.js';
import type { HostWork, PendingStep } from '../builder.js';
import { type MatchedHost, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { LeavingChange } from '../membership/change.js';
import { needsDrain } from '../membership/check-changes.js';
import type { Projection } from '../membership/projection.js';

const MANIFESTS = '/etc/kubernetes/manifests';

/** Starts what is stopped, pins a Node's name that the hostname no longer gives, and writes a deleted manifest again. */
export function repairServices(host: WorkingHost, { builder }: Pick<Projection, 'builder'>): void {
  const repair = findRepair(host);
  if (!repair) return;
  const { services, pinsName, manifests } = repair;
  const detail = [
    ...(manifests.length > 0 ? [`write the manifest of ${formatList(manifests)}`] : []),
    ...(pinsName ? [`keep its Node's name ${host.name}`] : []),
    ...(services.length > 0 ? [`enable and start ${formatList(services)}`] : []),
  ].join('; ');
  builder.add({ kind: 'repair-host', ...repair, ...stepTarget(host, 'has drifted'), detail });
}

/** Without its runtime a host's pods neither run nor end, and they use up the budgets of other hosts' drains too. */
export function startRuntimeForDrain(change: LeavingChange, { builder, input }: Projection): PendingStep | undefined {
  const { runtime } = change.entry.facts?.health ?? {};
  const isDrained = input.request.kind === 'clusterfile' && needsDrain(change) && change.leave.grounds === undefined;
  if (!isDrained || runtime?.state !== 'stopped') return undefined;
  const start = startServices([runtime.unit], `start ${runtime.unit}, so that its pods can end`);
  return builder.add({ ...start, ...stepTarget(change.entry, change.leave.reason) });
}

/** For a host whose kubeadm has finished in an earlier run. Its Node would otherwise never be Ready. */
export function startServicesForJoin({ recorded, facts, name }: MatchedHost): HostWork | undefined {
  const { services = [] } = (recorded && facts && findRepair({ name, recorded, facts })) ?? {};
  return services.length > 0 ? startServices(services, `enable and start ${formatList(services)}`) : undefined;
}

function startServices(services: readonly string[], detail: string): HostWork {
  return { kind: 'repair-host', services, pinsName: false, manifests: [], detail };
}

export function findRepair({
  name,
  recorded,
  facts: { health },
}: Pick<WorkingHost, 'name' | 'recorded' | 'facts'>): HostRepair | undefined {
  // A host that lacks its keys is rebuilt, and one that a rollout has left halfway is that rollout's to finish.
  if (!health || lostFiles(recorded, health).length > 0 || recorded.upgrading) return undefined;
  const services = [health.runtime, health.shim, health.kubelet].flatMap((service) =>
    service && (service.state === 'stopped' || !service.startsAtBoot) ? service.unit : [],
  );
  const parts = recorded.role === 'master' ? CONTROL_PLANE_PARTS.slice(1) : [];
  const manifests = parts.filter((part) => health.missingFiles.includes(`${MANIFESTS}/${part}.yaml`));
  const pinsName = health.kubeletName !== name;
  return services.length + manifests.length > 0 || pinsName ? { services, pinsName, manifests } : undefined;
}

/** The missing files that only a new join can bring back. */
export function lostFiles({ role, etcdDataDir }: HostRecord, { missingFiles }: HostHealth): string[] {
  return missingFiles.filter((path) => {
    if (path === `${MANIFESTS}/etcd.yaml`) return etcdDataDir !== undefined;
    return path.endsWith('/admin.conf') ? role === 'master' : !path.startsWith(MANIFESTS);
  });
}
