import { advice, muster, type Text } from '../../model/advice.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { formatDuration } from '../../util/duration.js';
import type { MatchedHost } from './match-hosts.js';

/** Why we cannot work on a host, in a phrase: `no answer from here or from m1, lease 41m old`. */
export function describeAccess({ probe, node, access, leftAlone }: MatchedHost): string {
  if (leftAlone) return 'it is in maintenance';
  const lease =
    node?.lease && (node.lease.renewalSeen ? 'lease renewed' : `lease ${formatDuration(node.lease.ageMs)} old`);
  return [describeProbe(probe, access), lease].filter(Boolean).join(', ');
}

function describeProbe(probe: MatchedHost['probe'], access: MatchedHost['access']): string {
  if (access === 'other-cluster') return 'it now belongs to another cluster';
  if (!probe) return 'it was not contacted';
  if (isLoggedIn(probe)) return 'its machine ID has changed';
  const { peerProbe } = probe;
  switch (probe.failure) {
    case 'unreachable':
    case 'unresolved':
      if (!peerProbe) return 'no answer from here';
      return `no answer from here${peerProbe.reached ? `, but ${peerProbe.name} reaches it` : ` or from ${peerProbe.name}`}`;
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
      return `it could not be inspected (${probe.problem.message.replaceAll('\n', ' ')})`;
    default:
      return 'it answers, but SSH does not work';
  }
}

export function forceCommand({ address }: MatchedHost): Text {
  return muster('node remove', address, '--force');
}

export function endMaintenanceCommand({ address }: Pick<MatchedHost, 'address'>): Text {
  return muster('node maintenance', address, '--end');
}

/** For a host that is left alone. `consequence` is a sentence without its full stop. */
export function inMaintenance(entry: Pick<MatchedHost, 'address' | 'name'>, consequence: string): Problem {
  return {
    code: 'in-maintenance',
    message: `${entry.name} is in maintenance. ${consequence}.`,
    next: advice`When the work on it is done, run: ${endMaintenanceCommand(entry)}\nThen run this again.`,
  };
}

/** For a host that is only known to be silent, which it also is while it reboots. */
export function forceIfGone(entry: MatchedHost): Text {
  return advice`if it is gone for good: ${forceCommand(entry)}`;
}

export function acceptCommand({ address, needsRejoin }: MatchedHost): Text {
  return muster('apply', ...(needsRejoin ? ['--rejoin', address] : []), '--accept-new-host-key', address);
}

/** For a host that should leave, and that we cannot wipe. `force` is the command that removes it all the same. */
export function cannotWipe(entry: MatchedHost, force = forceCommand(entry)): Problem {
  const message = `${entry.name} cannot be drained and wiped: ${describeAccess(entry)}.`;
  const { probe, access, address } = entry;
  if (access === 'dead') {
    return { code: 'unreachable', message, next: advice`If the machine is off for good, run: ${force}` };
  }
  if (access !== 'no-login' || !probe) {
    const next = advice`Whatever is at that address now is never wiped. To remove the old host, run: ${force}`;
    return { code: access === 'other-cluster' ? 'other-cluster' : 'another-machine', message, next };
  }
  const fix = probe.failure.endsWith('-refused')
    ? advice`Give a login that works (${muster('node remove', address, '-u', 'USER', '-p', 'PASSWORD')}, or -i KEY)`
    : `${probe.failure === 'not-inspected' ? 'Fix that' : 'Restore SSH'} and run this again`;
  return {
    code: probe.failure,
    message: `${message} ${probe.problem.message}`,
    next: advice`${fix}, or leave it unwiped with: ${force}`,
  };
}

/** For a host that should join, and that we cannot log in to. */
export function cannotJoin(entry: MatchedHost): Problem {
  const { probe, access, recorded, name } = entry;
  if (!recorded && probe && !isLoggedIn(probe) && access === 'different-machine') {
    const next = advice`Once you have checked that the key is the host's own, run: ${acceptCommand(entry)}`;
    return { ...probe.problem, next };
  }
  if (access === 'different-machine') {
    const change = !probe || isLoggedIn(probe) ? `${name}'s machine ID has changed.` : probe.problem.message;
    return {
      code: 'reinstalled',
      message: change,
      next: advice`If it was reinstalled and its old disk is gone, run: ${acceptCommand(entry)}`,
    };
  }
  if (!recorded && probe && !isLoggedIn(probe)) return probe.problem;
  if (recorded?.phase === 'tombstone' || recorded?.phase === 'forcing') {
    return {
      code: 'removed-not-wiped',
      message: `${name} was removed by force, and must be wiped before it joins again: ${describeAccess(entry)}.`,
      next: 'Start the machine and run this again, or take it out of the Clusterfile.',
    };
  }
  return cannotWipe(entry);
}
