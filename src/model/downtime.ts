import type { Author } from './author.js';
import type { PlanRequest } from './plan-request.js';
import type { HostRecord } from './record.js';
import type { DueReboot } from './upkeep.js';

export function isInMaintenance(host: HostRecord | undefined): host is HostRecord & { maintenance: Author } {
  return host?.phase === 'joined' && host.maintenance !== undefined;
}

export function isRebootDue(host: HostRecord | undefined): host is HostRecord & { reboot: DueReboot } {
  return host?.phase === 'joined' && host.reboot !== undefined;
}

/** Whether it may be down on purpose at this time. */
export function mayBeDown(host: HostRecord | undefined, now: number): boolean {
  return isInMaintenance(host) || (isRebootDue(host) && now < (host.reboot.begun?.until ?? 0));
}

/** A host in maintenance is touched only by a command that names it, or that looks at or rescues the whole cluster. */
export function isLeftAlone(host: HostRecord | undefined, request: PlanRequest): boolean {
  if (!isInMaintenance(host) || request.kind === 'observe') return false;
  const named = [
    request.force,
    request.rejoin,
    request.acceptedKeys,
    'hosts' in request ? request.hosts : request.kind === 'replace' ? [request.leaving] : [],
  ];
  return !named.some((hosts) => hosts?.includes(host.address));
}
