import { answered } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { formatDuration } from '../../util/duration.js';
import type { Entry } from './match-hosts.js';

/** Why we cannot work on a host, in a phrase: `no answer from here or from m1, lease 41m old`. */
export function evidenceOf({ sighting, node, presence }: Entry): string {
  const lease =
    node?.lease && (node.lease.renewing ? 'lease renewed' : `lease ${formatDuration(node.lease.ageMs)} old`);
  return [contactOf(sighting, presence), lease].filter(Boolean).join(', ');
}

function contactOf(sighting: Entry['sighting'], presence: Entry['presence']): string {
  if (presence === 'defected') return 'it now belongs to another cluster';
  if (!sighting) return 'not looked at';
  if (answered(sighting)) return 'its machine ID has changed';
  const { witness } = sighting;
  switch (sighting.failure) {
    case 'unreachable':
    case 'unresolved':
      if (!witness) return 'no answer from here';
      return `no answer from here${witness.reached ? `, but ${witness.name} reaches it` : ` or from ${witness.name}`}`;
    case 'host-key-changed':
      return 'its host key has changed';
    case 'login-refused':
      return 'it refuses our login';
    case 'sudo-refused':
      return 'it refuses sudo';
    case 'disconnected':
      return 'the connection to it was lost';
    case 'timeout':
      return 'it let us in, but was too slow to answer';
    case 'not-inspected':
      return `it could not be inspected (${sighting.problem.message.replaceAll('\n', ' ')})`;
    default:
      return 'it answers, but SSH does not work';
  }
}

export function forceCommand({ address }: Entry): string {
  return `muster node remove ${address} --force`;
}

export function acceptCommand({ address }: Entry): string {
  return `muster apply --accept-new-host-key ${address}`;
}

/** For a host that should leave, and that we cannot wipe. */
export function cannotWipe(entry: Entry): Problem {
  const message = `${entry.name} cannot be drained and wiped: ${evidenceOf(entry)}.`;
  const { sighting, presence, address } = entry;
  if (presence === 'dead') {
    return { code: 'unreachable', message, next: `If the machine is off for good, run: ${forceCommand(entry)}` };
  }
  if (presence === 'stranger' || presence === 'defected' || !sighting || answered(sighting)) {
    const next = `Whatever is at that address now is never wiped. To remove the old host, run: ${forceCommand(entry)}`;
    return { code: presence === 'defected' ? 'other-cluster' : 'another-machine', message, next };
  }
  const mend = sighting.failure.endsWith('-refused')
    ? `Give a login that works (muster node remove ${address} -u USER -p PASSWORD, or -i KEY)`
    : `${sighting.failure === 'not-inspected' ? 'Fix that' : 'Restore SSH'} and run this again`;
  return {
    code: sighting.failure,
    message: `${message} ${sighting.problem.message}`,
    next: `${mend}, or leave it unwiped with: ${forceCommand(entry)}`,
  };
}

/** For a host that should join, and that we cannot log in to. */
export function cannotJoin(entry: Entry): Problem {
  const { sighting, presence, recorded, name } = entry;
  if (!recorded && sighting && !answered(sighting) && presence === 'stranger') {
    const next = `Once you have checked that the key is the host's own, run: ${acceptCommand(entry)}`;
    return { ...sighting.problem, next };
  }
  if (presence === 'stranger') {
    const change = !sighting || answered(sighting) ? `${name}'s machine ID has changed.` : sighting.problem.message;
    return {
      code: 'reinstalled',
      message: change,
      next: `If it was reinstalled and its old disk is gone, run: ${acceptCommand(entry)}`,
    };
  }
  if (!recorded && sighting && !answered(sighting)) return sighting.problem;
  if (recorded?.phase === 'tombstone' || recorded?.phase === 'forcing') {
    return {
      code: 'removed-not-wiped',
      message: `${name} was removed by force, and must be wiped before it joins again: ${evidenceOf(entry)}.`,
      next: 'Start the machine and run this again, or take it out of the Clusterfile.',
    };
  }
  return cannotWipe(entry);
}
