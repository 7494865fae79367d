import type { DesiredHost, Role } from '../../model/desired.js';
import type { Diagnostics, Place } from '../diagnostics/report.js';
import { closest, didYouMean } from '../diagnostics/spelling.js';

/** In order of precedence: `[node, master]` is a master. Any other word, such as `amd64`, is a label. */
export const ROLES: readonly Role[] = ['master', 'node', 'spare', 'registry'];

const SYNONYMS = new Map<string, Role>([
  ['control-plane', 'master'],
  ['controller', 'master'],
  ['server', 'master'],
  ['worker', 'node'],
  ['agent', 'node'],
  ['standby', 'spare'],
]);

export function decideRole(listed: readonly string[], place: Place, report: Diagnostics): Role | undefined {
  const role = ROLES.find((known) => listed.includes(known));
  const misspelt = listed.map(intendedRole).find((meant) => meant !== undefined && !listed.includes(meant));
  if (role === undefined) {
    return report.error(place, `This group needs one of the roles ${ROLES.join(', ')}.${didYouMean(misspelt)}`);
  }
  if (role !== 'spare' && listed.includes('spare')) {
    return report.error(place, `A spare waits outside the cluster, so it cannot also be a ${role}.`);
  }
  if (misspelt !== undefined && ROLES.indexOf(misspelt) < ROLES.indexOf(role)) {
    report.warn(place, `This group's role is ${role}.${didYouMean(misspelt)}`);
  }
  return role;
}

export function checkMasters(hosts: readonly DesiredHost[], place: Place, report: Diagnostics): void {
  const masters = hosts.filter(({ role }) => role === 'master').length;
  if (hosts.length === 0) report.error(place, 'spec.hosts lists no hosts.');
  else if (masters === 0) report.error(place, 'No host has the role master.');
  else if (masters % 2 === 0) {
    report.warn(place, `An even number of masters (${masters}) survives no more failures than ${masters - 1} would.`);
  }
}

function intendedRole(word: string): Role | undefined {
  const likely = closest(word, [...ROLES, ...SYNONYMS.keys()]) ?? '';
  return SYNONYMS.get(likely) ?? ROLES.find((role) => role === likely);
}
