import { advice, muster } from '../../model/advice.js';
import { isInMaintenance } from '../../model/downtime.js';
import { isLoggedIn } from '../../model/observed.js';
import type { ProblemCode } from '../../model/problem-code.js';
import type { Finding, HostState, Status } from '../../model/status.js';
import { findEndpointChange } from '../endpoint/wanted-endpoint.js';
import { endMaintenanceCommand } from '../inventory/explain.js';
import { isMaster, isWorking, type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import { removedButStillListed, stillListed } from '../inventory/removed-hosts.js';
import { findMoved, lostAddressWarnings } from '../move/moving-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { diagnoseHosts } from './diagnose-host.js';
import { findRegistryDown } from './registry.js';
import { findVipProblems, vipStatus } from './vip.js';
import { healthWarnings } from './warnings.js';

const CODES_OF_STATES: Partial<Record<HostState, ProblemCode>> = {
  unreachable: 'unreachable',
  joining: 'unfinished',
  removing: 'unfinished',
  reinstalled: 'reinstalled',
  orphan: 'orphan',
  returned: 'removed-not-wiped',
  'not-ready': 'not-ready',
};

/** A cluster whose every Node is Ready may still not work. This adds all that keeps it from being healthy. */
export function withHealthProblems(status: Status, input: PlanInput): Status {
  const inventory = matchHosts(input);
  const { entries } = inventory;
  const sick = diagnoseHosts(input, inventory);
  const onHosts = [...findStuck(status, entries, sick, input), ...sick, ...findUnread(entries, input)].map((finding) =>
    withMaintenance(finding, input),
  );
  // Without the API, a sick master is the cause and the guard's refusal its effect.
  const causes = input.observed.api ? [...status.problems, ...onHosts] : [...onHosts, ...status.problems];
  const problems = [
    ...findMoved(input, inventory),
    ...findRegistryDown(entries, input),
    ...causes,
    ...findEndpointChange(input),
    ...findUnjoined(entries, input),
    ...findAllCordoned(entries),
    ...findVipProblems(entries, input).map((finding) => withMaintenance(finding, input)),
  ];
  if (problems.length === 0) problems.push(...findDnsDown(input));

  const hosts = status.hosts.map((host) => {
    const isSick = sick.some((each) => each.host === host.address) && host.state === 'ready';
    return isSick ? { ...host, notes: [...host.notes, 'see below'] } : host;
  });
  const warnings = [...status.warnings, ...lostAddressWarnings(inventory), ...healthWarnings(input, inventory)];
  return {
    ...status,
    apiVip: vipStatus(entries, input),
    hosts,
    problems,
    warnings,
    healthy: status.healthy && problems.length === 0,
  };
}

/** What is wrong with a host in maintenance may be the work itself, and `apply` would not repair it. */
function withMaintenance(finding: Finding, { record }: PlanInput): Finding {
  const host = record.hosts.get(finding.host ?? '');
  if (finding.wholeCluster || !isInMaintenance(host)) return finding;
  const next = advice`It is in maintenance. When that work is done, run: ${endMaintenanceCommand(host)}`;
  return { ...finding, code: 'in-maintenance', next };
}

/** A host whose state says what is wrong, and for which no other cause is known. */
function findStuck(
  { hosts }: Status,
  entries: readonly MatchedHost[],
  sick: readonly Finding[],
  { observed }: PlanInput,
): Finding[] {
  const explained = new Set(sick.map(({ host }) => host));
  const probes = new Map(entries.map(({ address, probe }) => [address, probe]));
  return hosts.flatMap(({ address: host, name, state, notes, next }): Finding[] => {
    const code = CODES_OF_STATES[state];
    if (!code || (state === 'not-ready' && (explained.has(host) || !observed.api))) return [];
    const probe = probes.get(host);
    const message = `${name} is ${state}${notes.length > 0 ? `: ${notes.join('; ')}` : ''}.`;
    // A host that answers and does not let us in says why, such as a password that has expired.
    if (state === 'unreachable' && !next && probe && !isLoggedIn(probe) && probe.failure !== 'unreachable')
      return [{ host, name, ...probe.problem }];
    return [{ host, name, state, code, message, next: next ?? 'Check the host.' }];
  });
}

function findUnjoined(entries: readonly MatchedHost[], input: PlanInput): Finding[] {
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

function findUnread(entries: readonly MatchedHost[], { observed }: PlanInput): Finding[] {
  const asked = entries.filter(isWorking).filter((entry) => isMaster(entry) && entry.recorded.phase === 'joined');
  return asked
    .filter(({ address }) => observed.api && observed.rollout?.has(address) === false)
    .map(({ address: host, name }) => ({
      host,
      name,
      code: 'unreachable',
      message: `The connection to ${name} was lost, so the health of its control plane is unknown.`,
      next: "Check this machine's connection, and run this again.",
    }));
}

function findAllCordoned(entries: readonly MatchedHost[]): Finding[] {
  const nodes = entries.flatMap(({ node }) => node ?? []);
  if (nodes.length === 0 || !nodes.every(({ cordoned }) => cordoned)) return [];
  const message = 'Every Node is cordoned, so no pod can be scheduled.';
  const next = `Finish the work that cordoned them, or run: kubectl uncordon ${nodes.at(-1)?.name}`;
  return [{ wholeCluster: true, code: 'all-cordoned', message, next }];
}

/** A cluster with no CoreDNS at all may have another DNS server. */
function findDnsDown({ observed }: PlanInput): Finding[] {
  const pods = observed.systemPods?.filter(({ labels }) => labels['k8s-app'] === 'kube-dns') ?? [];
  const [first] = pods;
  if (!first || pods.some(({ ready }) => ready)) return [];
  const message = `No pod of CoreDNS is ready (${first.waiting ?? 'starting'}), so no pod can look up a Service.`;
  return [{ wholeCluster: true, code: 'dns-down', message, next: `Run: kubectl -n kube-system logs ${first.name}` }];
}
