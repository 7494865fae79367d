import type { Status } from '../../model/status.js';
import type { Blocked } from '../../model/step.js';
import { list } from '../../util/words.js';
import { callRoll, type Entry } from '../inventory/match-hosts.js';
import { standingWithdrawals, stillListed } from '../inventory/removed-hosts.js';
import type { Situation } from '../plan-input.js';

/** A cluster whose every host is ready may still not work. This adds what else keeps it from being healthy. */
export function withHealthProblems(status: Status, situation: Situation): Status {
  const { entries } = callRoll(situation);
  const problems = [
    ...status.problems,
    ...findUnjoined(entries, situation),
    ...findFailingParts(entries, situation),
    ...findNoRoom(entries),
  ];
  return { ...status, problems, healthy: status.healthy && problems.length === 0 };
}

function findUnjoined(entries: readonly Entry[], situation: Situation): Blocked[] {
  if (!situation.record.identity) return [];
  const removed = new Map(standingWithdrawals(situation).map((host) => [host.address, host]));
  return entries
    .filter(({ wanted, recorded }) => wanted && (!recorded || recorded.phase === 'tombstone'))
    .map(({ address }) => {
      const removal = removed.get(address);
      const message = `${address} is in the Clusterfile, but not in the cluster.`;
      return {
        host: address,
        ...(removal ? stillListed(removal) : { code: 'not-joined', message, next: 'To join it, run: muster apply' }),
      };
    });
}

function findFailingParts(entries: readonly Entry[], { live }: Situation): Blocked[] {
  // Without the API every part fails, and the cause has been named already.
  if (!live.api) return [];
  return entries.flatMap(({ address, name, presence }) => {
    const failing = live.rollout?.get(address)?.parts.filter(({ serving }) => !serving) ?? [];
    if (presence !== 'here' || failing.length === 0) return [];
    return {
      host: address,
      code: 'not-serving',
      message: `On ${name}, ${list(failing.map(({ part }) => part))} ${failing.length === 1 ? 'is' : 'are'} not serving.`,
      next: `Read the log there, in ${failing[0]?.part === 'kubelet' ? 'journalctl -u kubelet' : `/var/log/pods/kube-system_${failing[0]?.part}-*`}. If a setting is the cause, apply the earlier Clusterfile.`,
    };
  });
}

function findNoRoom(entries: readonly Entry[]): Blocked[] {
  const withNodes = entries.filter(({ node }) => node);
  if (!withNodes.every(({ node }) => node?.cordoned)) return [];
  return withNodes.map(({ address }) => ({
    host: address,
    code: 'all-cordoned',
    message: 'Every Node is cordoned, so no pod can be scheduled.',
    next: 'Finish the work that cordoned them, or run: kubectl uncordon NODE',
  }));
}
