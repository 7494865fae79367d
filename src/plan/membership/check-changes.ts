import { isInScope } from '../../model/plan-request.js';
import type { Problem } from '../../model/problem.js';
import type { Impact } from '../../model/workload.js';
import type { PlanBuilder } from '../builder.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import { removedButStillListed, stillListed } from '../inventory/removed-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { type Candidate, candidateOf, Preflight } from '../preflight/preflight.js';
import { checkCreation, NO_MASTER } from '../safety/cluster-guards.js';
import { checkImpact, impactsOf } from '../workloads/drain-impact.js';
import type { SchedulingTarget } from '../workloads/scheduling.js';
import { decideHost, hasNoKubernetes, type HostDecision } from './decide-host.js';

/** A verdict that has passed the checks on its own host, and waits for its place in the order. */
export interface MembershipChange extends Pick<HostDecision, 'leave' | 'cancel'> {
  readonly entry: MatchedHost;
  readonly join?: { readonly reason: string; readonly nodeAddress: string; readonly version: string };
  readonly impact?: Impact;
}

/** Judges every host that the request covers, and blocks those that fail a check. */
export function checkHostChanges(input: PlanInput, inventory: Inventory, builder: PlanBuilder): MembershipChange[] {
  const block = ({ address }: MatchedHost, problem: Problem): void => builder.block(address, problem);
  const passes = (entry: MatchedHost, problems: readonly Problem[]): boolean => {
    for (const problem of problems) block(entry, problem);
    return problems.length === 0;
  };

  const withdrawn = new Map(removedButStillListed(input).map((each) => [each.address, each]));
  const decide = (entry: MatchedHost): HostDecision => {
    const removedHost = entry.wanted && withdrawn.get(entry.address);
    return removedHost ? { blocked: stillListed(removedHost) } : decideHost(entry, input);
  };

  const decisions = inventory.entries
    .filter(({ address }) => isInScope(input.request, address))
    .map((entry) => ({ entry, ...decide(entry) }));
  for (const { entry, blocked, warning } of decisions) {
    if (blocked) block(entry, blocked);
    if (warning) builder.warn(warning);
  }

  const candidates = new Map<MatchedHost, Candidate>();
  for (const { entry, join } of decisions) {
    if (join && entry.facts) candidates.set(entry, candidateOf(entry, entry.facts, input));
  }
  const preflight = new Preflight(input, inventory, [...candidates.values()]);
  const creationProblem = input.record.identity ? undefined : checkCreation(inventory);
  const fit = decisions.flatMap(({ entry, leave, cancel, join: reason }): MembershipChange[] => {
    const candidate = candidates.get(entry);
    if (!candidate || !reason) return leave || cancel ? [{ entry, leave, cancel }] : [];
    // With no record, its cluster may well be this one, and the advice to reset it would destroy that.
    const isUnrecorded = creationProblem?.code === 'unrecorded-cluster' && entry.facts?.kubernetesFiles.length !== 0;
    if (!passes(entry, isUnrecorded ? [creationProblem] : preflight.check(candidate))) return [];
    const join = { reason, nodeAddress: candidate.nodeAddress ?? entry.address, version: preflight.version ?? '' };
    return [{ entry, leave, join }];
  });

  const noCreation = input.record.identity ? undefined : (creationProblem ?? checkFirstMaster(fit));
  const allowed = fit.filter(({ entry, join }) => passes(entry, join && noCreation ? [noCreation] : []));

  const consents = { ...input.desired.settings.drain, ignoreBudgets: input.request.ignoreBudgets ?? false };
  return withImpacts(allowed, input).filter(
    (change) =>
      !change.impact ||
      !needsDrain(change) ||
      passes(change.entry, checkImpact(change.entry.name, change.impact, consents)),
  );
}

export function needsDrain({ entry, leave }: MembershipChange): boolean {
  const mayRunPods = ['joining', 'joined', 'removing'].includes(entry.recorded?.phase ?? '') && !hasNoKubernetes(entry);
  return leave !== undefined && (leave.grounds ?? 'alive') === 'alive' && entry.node !== undefined && mayRunPods;
}

function checkFirstMaster(changes: readonly MembershipChange[]): Problem | undefined {
  return changes.some(({ join, entry }) => join && entry.wanted?.role === 'master') ? undefined : NO_MASTER;
}

function withImpacts(
  changes: readonly MembershipChange[],
  { observed: { api } }: PlanInput,
): readonly MembershipChange[] {
  if (!api?.workloads) return changes;
  const leaving = changes.flatMap(({ leave, entry }) => (leave && entry.node ? [entry.node] : []));
  const arriving = changes.flatMap(({ join, entry }) => (join ? [asTarget(entry)] : []));
  const impacts = impactsOf(leaving, api.nodes, arriving, api.workloads);
  return changes.map((change) => ({ ...change, impact: change.leave && impacts.get(change.entry.name) }));
}

/** The Node that a joining host will become. */
function asTarget({ name, wanted, facts }: MatchedHost): SchedulingTarget {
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
