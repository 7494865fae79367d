import type { ObservedNode } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import {
  fullName,
  type Impact,
  isEvictable,
  isPinned,
  type Pod,
  selects,
  volumesOf,
  type Workloads,
} from '../../model/workload.js';
import { groupBy } from '../../util/group.js';
import { formatList, pluralise } from '../../util/words.js';
import type { PlanInput } from '../plan-input.js';
import { Scheduler, type SchedulingTarget } from './scheduling.js';

interface DrainConsents {
  readonly deleteLocalData: boolean;
  readonly ignoreBudgets: boolean;
}

/** What draining each of these Nodes does to its pods, when all of them go and the `arriving` hosts join. */
export function impactsOf(
  leaving: readonly ObservedNode[],
  nodes: readonly ObservedNode[],
  arriving: readonly SchedulingTarget[],
  workloads: Workloads,
): Map<string, Impact> {
  const podsOn = groupBy(workloads.pods, ({ node }) => node);
  const gone = new Set(leaving);
  const staying = nodes.filter((node) => !gone.has(node) && node.ready && !node.cordoned);
  const scheduler = new Scheduler([...staying, ...arriving], podsOn);
  return new Map(leaving.map((node) => [node.name, impactOf(node, podsOn.get(node.name) ?? [], workloads, scheduler)]));
}

function impactOf(node: ObservedNode, pods: readonly Pod[], workloads: Workloads, scheduler: Scheduler): Impact {
  const evicted = pods.filter((pod) => isEvictable(pod) && !pod.finished);
  // No budget protects a pod that is terminating, and its local data is lost already.
  const running = evicted.filter(({ deletionAt }) => deletionAt === undefined);
  const moving = evicted.filter(({ owner }) => owner);
  const budgetsOf = (pod: Pod): Workloads['budgets'] =>
    workloads.budgets.filter(({ namespace, selector }) => namespace === pod.namespace && selects(selector, pod.labels));
  const guarded = running.map((pod) => ({ pod: fullName(pod), budgets: budgetsOf(pod) }));

  return {
    moving: moving.map(fullName),
    budgets: workloads.budgets
      .map((budget) => ({
        name: fullName(budget),
        allowed: budget.allowed,
        pods: guarded.filter(({ budgets }) => budgets.includes(budget)).map(({ pod }) => pod),
      }))
      .filter(({ pods: covered }) => covered.length > 0),
    overlapping: guarded
      .filter(({ budgets }) => budgets.length > 1)
      .map(({ pod, budgets }) => ({ pod, budgets: budgets.map(fullName) })),
    unmanaged: running.filter(({ owner }) => !owner).map(fullName),
    localData: localDataOn(node, running, workloads),
    unplaceable: scheduler.place(moving.filter((pod) => !isPinned(pod, workloads.volumes))),
    volumes: workloads.attachments.filter((attachment) => attachment.node === node.name).length,
  };
}

function localDataOn(node: ObservedNode, pods: readonly Pod[], { volumes }: Workloads): Impact['localData'] {
  const used = new Set(pods.flatMap((pod) => volumesOf(pod, volumes)));
  const hostname = node.labels['kubernetes.io/hostname'] ?? node.name;
  const local = volumes.filter((volume) => volume.local && (used.has(volume) || volume.hostnames.includes(hostname)));
  return [
    ...pods.flatMap((pod) => pod.emptyDirs.map((name) => ({ holder: fullName(pod), what: `emptyDir ${name}` }))),
    ...local.flatMap(({ name, claim }) =>
      claim ? [{ holder: fullName(claim), what: `local volume ${name}`, persistent: true as const }] : [],
    ),
  ];
}

export function drainConsents({ desired, request }: PlanInput): DrainConsents {
  return { deleteLocalData: desired.settings.drain.deleteLocalData, ignoreBudgets: request.ignoreBudgets ?? false };
}

/** What a drain may not do unless the operator has allowed it. */
export function checkImpact(name: string, impact: Impact, allowed: DrainConsents): Problem[] {
  const problems: Problem[] = [];
  const losses = [
    ...impact.localData.map(({ holder, what }) => `${what} of ${holder}`),
    ...impact.unmanaged.map((pod) => `the pod ${pod}, which has no controller`),
  ];
  if (losses.length > 0 && !allowed.deleteLocalData) {
    problems.push({
      code: 'local-data',
      message: `Draining ${name} would lose ${formatList(losses)}.`,
      next: 'To accept that, add --delete-local-data, or set drain.deleteLocalData in Settings.',
    });
  }
  for (const { pod, budgets } of allowed.ignoreBudgets ? [] : impact.overlapping) {
    problems.push(
      overlappingBudgets(
        `${pod} on ${name} is under ${pluralise(budgets.length, 'disruption budget')}, ${formatList(budgets)}`,
      ),
    );
  }
  return problems;
}

export function overlappingBudgets(finding: string): Problem {
  return {
    code: 'overlapping-budgets',
    message: `${finding}. Kubernetes never evicts such a pod.`,
    next: 'Leave it under one budget, or bypass all budgets with --ignore-budgets.',
  };
}

/** A host that is drained for an upgrade keeps its local volumes. */
export function withoutLocalVolumes(impact: Impact): Impact {
  return { ...impact, localData: impact.localData.filter(({ persistent }) => !persistent) };
}
