import type { Problem } from '../../model/problem.js';
import type { Impact } from '../../model/workload.js';
import type { Draft } from '../builder.js';
import type { Entry, Roll } from '../inventory/match-hosts.js';
import { keepingRejoin, standingWithdrawals, stillListed } from '../inventory/removed-hosts.js';
import type { Situation } from '../plan-input.js';
import { type Candidate, candidateOf, Preflight } from '../preflight/preflight.js';
import { checkCreation, NO_MASTER } from '../safety/cluster-guards.js';
import { checkImpact, impactsOf } from '../workloads/drain-impact.js';
import type { Target } from '../workloads/scheduling.js';
import { isBlank, judge, type Verdict } from './decide-host.js';

/** A verdict that has passed the checks on its own host, and waits for its place in the order. */
export interface Move extends Pick<Verdict, 'leave' | 'cancel'> {
  readonly entry: Entry;
  readonly join?: { readonly reason: string; readonly nodeAddress: string; readonly version: string };
  readonly impact?: Impact;
}

/** Judges every host that the request covers, and blocks those that fail a check. */
export function decideMoves(situation: Situation, roll: Roll, draft: Draft): Move[] {
  const only = situation.request.only && new Set(situation.request.only);
  const block = ({ address }: Entry, problem: Problem): void =>
    draft.block(address, keepingRejoin(problem, address, situation));
  const passes = (entry: Entry, problems: readonly Problem[]): boolean => {
    for (const problem of problems) block(entry, problem);
    return problems.length === 0;
  };

  const withdrawn = new Map(standingWithdrawals(situation).map((each) => [each.address, each]));
  const verdictOn = (entry: Entry): Verdict => {
    const withdrawal = entry.wanted && withdrawn.get(entry.address);
    return withdrawal ? { blocked: stillListed(withdrawal) } : judge(entry, situation);
  };

  const judged = roll.entries
    .filter(({ address }) => only?.has(address) ?? true)
    .map((entry) => ({ entry, ...verdictOn(entry) }));
  for (const { entry, blocked, warning } of judged) {
    if (blocked) block(entry, blocked);
    if (warning) draft.warn(warning);
  }

  const candidates = new Map<Entry, Candidate>();
  for (const { entry, join } of judged) {
    if (join && entry.facts) candidates.set(entry, candidateOf(entry, entry.facts, situation));
  }
  const preflight = new Preflight(situation, roll, [...candidates.values()]);
  const doubt = situation.record.identity ? undefined : checkCreation(roll);
  const fit = judged.flatMap(({ entry, leave, cancel, join: reason }): Move[] => {
    const candidate = candidates.get(entry);
    if (!candidate || !reason) return leave || cancel ? [{ entry, leave, cancel }] : [];
    // With no record, its cluster may well be this one, and the advice to reset it would destroy that.
    const isUnrecorded = doubt?.code === 'unrecorded-cluster' && entry.facts?.traces.length !== 0;
    if (!passes(entry, isUnrecorded ? [doubt] : preflight.check(candidate))) return [];
    const join = { reason, nodeAddress: candidate.nodeAddress ?? entry.address, version: preflight.version ?? '' };
    return [{ entry, leave, join }];
  });

  const noCreation = situation.record.identity ? undefined : (doubt ?? checkFounder(fit));
  const allowed = fit.filter(({ entry, join }) => passes(entry, join && noCreation ? [noCreation] : []));

  const consents = { ...situation.desired.settings.drain, ignoreBudgets: situation.request.ignoreBudgets ?? false };
  return withImpacts(allowed, situation).filter(
    (move) =>
      !move.impact || !needsDrain(move) || passes(move.entry, checkImpact(move.entry.name, move.impact, consents)),
  );
}

export function needsDrain({ entry, leave }: Move): boolean {
  const mayRunPods = ['joining', 'joined', 'removing'].includes(entry.recorded?.phase ?? '') && !isBlank(entry);
  return leave !== undefined && (leave.grounds ?? 'alive') === 'alive' && entry.node !== undefined && mayRunPods;
}

function checkFounder(moves: readonly Move[]): Problem | undefined {
  return moves.some(({ join, entry }) => join && entry.wanted?.role === 'master') ? undefined : NO_MASTER;
}

function withImpacts(moves: readonly Move[], { live: { api } }: Situation): readonly Move[] {
  if (!api?.workloads) return moves;
  const leaving = moves.flatMap(({ leave, entry }) => (leave && entry.node ? [entry.node] : []));
  const arriving = moves.flatMap(({ join, entry }) => (join ? [asTarget(entry)] : []));
  const impacts = impactsOf(leaving, api.nodes, arriving, api.workloads);
  return moves.map((move) => ({ ...move, impact: move.leave && impacts.get(move.entry.name) }));
}

/** The Node that a joining host will become. */
function asTarget({ name, wanted, facts }: Entry): Target {
  const controlPlane = 'node-role.kubernetes.io/control-plane';
  const isMaster = wanted?.role === 'master';
  return {
    // No pod is on it yet, even if it is a host that leaves and joins again.
    name: '',
    labels: {
      'kubernetes.io/hostname': name,
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': facts?.fitness?.architecture ?? '',
      ...(isMaster && { [controlPlane]: '' }),
    },
    taints: isMaster ? [{ key: controlPlane, effect: 'NoSchedule' }] : [],
    allocatable: { 'ephemeral-storage': Infinity, pods: 110, ...facts?.fitness?.capacity },
  };
}
