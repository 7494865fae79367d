import { unfinishedRotation } from '../../model/ca-rotation.js';
import { isInScope } from '../../model/plan-request.js';
import type { Problem } from '../../model/problem.js';
import { isInService } from '../../model/record.js';
import type { PlanBuilder } from '../builder.js';
import { hasNoKubernetes } from '../inventory/host-state.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import { removedButStillListed, stillListed } from '../inventory/removed-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { type Candidate, candidateOf, Preflight } from '../preflight/preflight.js';
import { checkCreation, NO_MASTER } from '../safety/cluster-guards.js';
import { checkImpact, drainConsents, impactsOf } from '../workloads/drain-impact.js';
import type { SchedulingTarget } from '../workloads/scheduling.js';
import type { LeavingChange, MembershipChange } from './change.js';
import { decideHost, type HostDecision } from './decide-host.js';

type DecidedHost = HostDecision & { readonly entry: MatchedHost };

/** Decides on every host that the request covers, and blocks those that fail a check. */
export function checkHostChanges(input: PlanInput, inventory: Inventory, builder: PlanBuilder): MembershipChange[] {
  const decided = decideHosts(input, inventory);
  for (const each of decided) {
    if (each.kind === 'block') builder.block(each.entry.address, each.problem);
    if (each.warning) builder.warn(each.warning);
  }
  const changes = withImpacts(checkJoins(decided, input, inventory, builder), input);
  return changes.filter((change) => {
    const impact = change.leave && needsDrain(change) ? change.impact : undefined;
    return !impact || passes(builder, change.entry, checkImpact(change.entry.name, impact, drainConsents(input)));
  });
}

export function needsDrain({ entry, leave }: LeavingChange): boolean {
  const { recorded, node } = entry;
  const mayRunPods = recorded && (recorded.phase === 'joining' || isInService(recorded)) && !hasNoKubernetes(entry);
  return (leave.grounds ?? 'alive') === 'alive' && node !== undefined && mayRunPods === true;
}

function decideHosts(input: PlanInput, { entries }: Inventory): DecidedHost[] {
  const removed = new Map(removedButStillListed(input).map((host) => [host.address, host]));
  return entries
    .filter(({ address }) => isInScope(input.request, address))
    .map((entry) => {
      const removal = entry.wanted && removed.get(entry.address);
      return removal ? { entry, kind: 'block', problem: stillListed(removal) } : { entry, ...decideHost(entry, input) };
    });
}

/** Leaves out the joins that fail preflight. If a new cluster cannot be created, that is all of them. */
function checkJoins(
  decided: readonly DecidedHost[],
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
): MembershipChange[] {
  const candidates = new Map<MatchedHost, Candidate>();
  for (const { entry, kind } of decided) {
    if ((kind === 'join' || kind === 'rejoin') && entry.facts)
      candidates.set(entry, candidateOf(entry, entry.facts, input));
  }
  const preflight = new Preflight(input, inventory, [...candidates.values()]);
  const creationProblem = input.record.identity ? undefined : checkCreation(inventory);

  const changes = decided.flatMap((each): MembershipChange[] => {
    if (each.kind === 'keep' || each.kind === 'block') return [];
    if (each.kind === 'cancel-removal' || each.kind === 'remove') return [each];
    const { entry, joinReason: reason } = each;
    const candidate = candidates.get(entry);
    if (!candidate || !entry.wanted) return [];
    const rotation = entry.wanted.role === 'master' ? input.record.caRotation : undefined;
    if (!passes(builder, entry, rotation ? [unfinishedRotation(rotation, 'No master joins')] : [])) return [];
    // With no record, the host's cluster may well be this one. Preflight's advice to reset it would destroy that.
    const isUnrecorded = creationProblem?.code === 'unrecorded-cluster' && candidate.facts.kubernetesFiles.length > 0;
    if (
      !passes(
        builder,
        entry,
        isUnrecorded ? [creationProblem] : preflight.check(candidate, (text) => builder.warn(text)),
      )
    )
      return [];
    const nodeAddress = candidate.nodeAddress ?? entry.address;
    return [{ ...each, join: { reason, role: entry.wanted.role, nodeAddress, version: preflight.version ?? '' } }];
  });

  const refusal = input.record.identity ? undefined : (creationProblem ?? checkFirstMaster(changes));
  return changes.filter(({ entry, join }) => passes(builder, entry, join && refusal ? [refusal] : []));
}

function passes(builder: PlanBuilder, { address }: MatchedHost, problems: readonly Problem[]): boolean {
  for (const problem of problems) builder.block(address, problem);
  return problems.length === 0;
}

function checkFirstMaster(changes: readonly MembershipChange[]): Problem | undefined {
  return changes.some(({ join }) => join?.role === 'master') ? undefined : NO_MASTER;
}

function withImpacts(
  changes: readonly MembershipChange[],
  { observed: { api } }: PlanInput,
): readonly MembershipChange[] {
  if (!api?.workloads) return changes;
  const leaving = changes.flatMap(({ leave, entry }) => (leave && entry.node ? [entry.node] : []));
  const arriving = changes.flatMap(({ join, entry }) => (join ? [futureNode(entry)] : []));
  const impacts = impactsOf(leaving, api.nodes, arriving, api.workloads);
  return changes.map((change) => (change.leave ? { ...change, impact: impacts.get(change.entry.name) } : change));
}

/** The Node that a joining host will become. */
function futureNode({ name, wanted, facts }: MatchedHost): SchedulingTarget {
  const controlPlane = 'node-role.kubernetes.io/control-plane';
  const isMaster = wanted?.role === 'master';
  return {
    // No pod is on it yet, even if it is a host that leaves and joins again.
    name: '',
    labels: {
      'kubernetes.io/hostname': name,
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': facts?.joinFacts?.architecture ?? '',
      ...(isMaster && { [controlPlane]: '' }),
    },
    taints: isMaster ? [{ key: controlPlane, effect: 'NoSchedule' }] : [],
    allocatable: { 'ephemeral-storage': Infinity, pods: 110, ...facts?.joinFacts?.capacity },
  };
}
