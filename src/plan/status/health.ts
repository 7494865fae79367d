import { advice, muster } from '../../model/advice.js';
import type { Status } from '../../model/status.js';
import type { Blocked } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import { type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import { removedButStillListed, stillListed } from '../inventory/removed-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { findVipProblems, vipStatus } from './vip.js';

/** A cluster whose every host is ready may still not work. This adds what else keeps it from being healthy. */
export function withHealthProblems(status: Status, input: PlanInput): Status {
  const { entries } = matchHosts(input);
  const problems = [
    ...status.problems,
    ...findUnjoined(entries, input),
    ...findFailingParts(entries, input),
    ...findAllCordoned(entries),
    ...findVipProblems(entries, input),
  ];
  return { ...status, apiVip: vipStatus(entries, input), problems, healthy: status.healthy && problems.length === 0 };
}

function findUnjoined(entries: readonly MatchedHost[], input: PlanInput): Blocked[] {
  if (!input.record.identity) return [];
  const removed = new Map(removedButStillListed(input).map((host) => [host.address, host]));
  return entries
    .filter(({ wanted, recorded }) => wanted && (!recorded || recorded.phase === 'tombstone'))
    .map(({ address }) => {
      const removal = removed.get(address);
      const message = `${address} is in the Clusterfile, but not in the cluster.`;
      return {
        host: address,
        ...(removal
          ? stillListed(removal)
          : { code: 'not-joined', message, next: advice`To join it, run: ${muster('apply')}` }),
      };
    });
}

function findFailingParts(entries: readonly MatchedHost[], { observed }: PlanInput): Blocked[] {
  // Without the API every part fails, and the cause has been named already.
  if (!observed.api) return [];
  return entries.flatMap(({ address, name, access, recorded }) => {
    const wasAsked = recorded?.role === 'master' && recorded.phase === 'joined' && access === 'logged-in';
    if (wasAsked && observed.rollout?.has(address) === false) {
      return {
        host: address,
        code: 'unreachable',
        message: `The connection to ${name} was lost, so the health of its control plane is unknown.`,
        next: "Check this machine's connection, and run this again.",
      };
    }
    const failing = observed.rollout?.get(address)?.parts.filter(({ serving }) => !serving) ?? [];
    if (access !== 'logged-in' || failing.length === 0) return [];
    return {
      host: address,
      code: 'not-serving',
      message: `On ${name}, ${formatList(failing.map(({ part }) => part))} ${failing.length === 1 ? 'is' : 'are'} not serving.`,
      next: `Read the log there, in ${failing[0]?.part === 'kubelet' ? 'journalctl -u kubelet' : `/var/log/pods/kube-system_${failing[0]?.part}-*`}. If a setting is the cause, apply the earlier Clusterfile.`,
    };
  });
}

function findAllCordoned(entries: readonly MatchedHost[]): Blocked[] {
  const withNodes = entries.filter(({ node }) => node);
  if (!withNodes.every(({ node }) => node?.cordoned)) return [];
  return withNodes.map(({ address }) => ({
    host: address,
    wholeCluster: true,
    code: 'all-cordoned',
    message: 'Every Node is cordoned, so no pod can be scheduled.',
    next: 'Finish the work that cordoned them, or run: kubectl uncordon NODE',
  }));
}
