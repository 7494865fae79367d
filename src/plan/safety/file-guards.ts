import { advice, muster } from '../../model/advice.js';
import type { Blocked } from '../../model/step.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** An old Clusterfile looks just like a wish to remove the hosts that a teammate has added since. */
export function checkTeammateHosts({ request, record }: PlanInput, { entries }: Inventory): Blocked[] {
  if (request.kind === 'clusterfile' && request.upToDate) return [];
  const known = new Set([...(request.force ?? []), ...(record.applied?.hosts ?? []).map(({ address }) => address)]);
  return entries.filter(isUnlisted).flatMap(({ address, name, recorded }) => {
    const author = recorded?.standsInFor ? undefined : recorded?.addedBy;
    if (!author || author.folder === request.folder || known.has(address)) return [];
    return {
      host: address,
      code: 'added-by-teammate',
      message: `${name} was added by ${author.who} at ${author.at}, and no Clusterfile applied from here has listed it.`,
      next: advice`Update your checkout. If this file is current, add --up-to-date, or run: ${muster('node remove', address)}`,
    };
  });
}

/** A truncated file, or the file of another site, looks just like a wish to remove most hosts. A change of role wipes a host too. */
export function checkMassRemoval({ request, record }: PlanInput, { entries }: Inventory): Blocked[] {
  const total = [...record.hosts.values()].filter(({ phase }) => phase !== 'tombstone').length;
  const leaving = entries.filter((entry) => isUnlisted(entry) || changesRole(entry));
  if ((request.kind === 'clusterfile' && request.allowMassRemoval) || leaving.length * 2 <= total) return [];
  const verb = leaving.some(changesRole) ? 'remove, or wipe for another role,' : 'remove';
  return leaving.map(({ address }) => ({
    host: address,
    code: 'mass-removal',
    message: `This Clusterfile would ${verb} ${leaving.length} of the ${total} hosts. Nothing in it is applied.`,
    next: 'If it is the right file, and whole, add --allow-mass-removal.',
  }));
}

export function checkSoftwareSource({ desired, images }: PlanInput, { entries }: Inventory): Blocked[] {
  const rootfs = images?.next ?? images?.current.rootfs;
  if (!rootfs || !desired.settings.install) return [];
  return entries.slice(0, 1).map(({ address }) => ({
    host: address,
    code: 'two-software-sources',
    message: `Both install in Settings and the image ${rootfs.reference} say where the hosts get Kubernetes.`,
    next: 'Keep one of them. A cluster that has a rootfs image cannot change to install.',
  }));
}

function isUnlisted({ wanted, recorded }: MatchedHost): boolean {
  return !wanted && recorded?.phase === 'joined';
}

function changesRole({ wanted, recorded }: MatchedHost): boolean {
  return wanted !== undefined && recorded?.phase === 'joined' && wanted.role !== recorded.role;
}
