import type { Selector } from '../model/workload.js';
import type { Condition, Metadata } from './objects.js';

interface ContainerStatus {
  readonly name: string;
  readonly ready: boolean;
  readonly state: ContainerState;
  readonly lastState?: ContainerState;
}

interface ContainerState {
  readonly waiting?: { readonly reason?: string; readonly message?: string };
  readonly terminated?: { readonly reason?: string; readonly exitCode: number };
}

export interface PodObject {
  readonly metadata: Metadata;
  readonly spec: { readonly nodeName?: string };
  readonly status: {
    readonly phase?: string;
    readonly conditions?: readonly Condition[];
    readonly initContainerStatuses?: readonly ContainerStatus[];
    readonly containerStatuses?: readonly ContainerStatus[];
  };
}

type Count =
  | 'observedGeneration'
  | 'replicas'
  | 'updatedReplicas'
  | 'availableReplicas'
  | 'desiredNumberScheduled'
  | 'updatedNumberScheduled'
  | 'numberAvailable';

/** A Deployment, a DaemonSet, a StatefulSet or a Job. */
export interface Workload {
  readonly kind: string;
  readonly metadata: Metadata & { readonly generation?: number };
  readonly spec: {
    readonly replicas?: number;
    readonly selector?: Selector;
    readonly paused?: boolean;
    readonly suspend?: boolean;
    readonly updateStrategy?: { readonly type?: string; readonly rollingUpdate?: { readonly partition?: number } };
  };
  readonly status: Partial<Record<Count, number>> & { readonly conditions?: readonly Condition[] };
}

/** What a workload still lacks, if anything. `excused` of its pods are on Nodes that have stopped answering. */
export function whyNotRolledOut({ kind, metadata, spec, status }: Workload, excused = 0): string | undefined {
  if (spec.paused || spec.suspend) return undefined;
  if (kind === 'Job') return trueCondition(status, 'Complete') ? undefined : 'has not finished';
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0)) return 'has not been seen by its controller';

  const [wanted = 0, updated = 0, available = 0] =
    kind === 'DaemonSet'
      ? [status.desiredNumberScheduled, status.updatedNumberScheduled, status.numberAvailable]
      : [spec.replicas, status.updatedReplicas, status.availableReplicas];
  const { type, rollingUpdate } = spec.updateStrategy ?? {};
  const toUpdate = type === 'OnDelete' ? 0 : wanted - (rollingUpdate?.partition ?? 0);
  const slack = available > 0 ? excused : 0;
  if (updated + slack < toUpdate) return `has ${updated} of ${wanted} pods updated`;
  if (available + slack < wanted) return `has ${available} of ${wanted} pods ready`;
  // Until the old pods are gone, they may be the ones that are available.
  return kind === 'Deployment' && (status.replicas ?? 0) > updated + slack ? 'still has old pods' : undefined;
}

export function isPodReady({ status }: PodObject): boolean {
  return status.phase === 'Succeeded' || trueCondition(status, 'Ready') !== undefined;
}

/** The pod's own reason. Where it has none, as while a container is being created, only its events tell. */
export function whyPodIsNotReady({ status }: PodObject): string | undefined {
  const unscheduled = status.conditions?.find((each) => each.type === 'PodScheduled' && each.status === 'False');
  if (unscheduled) return unscheduled.message;
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  for (const { name, ready, state, lastState } of containers) {
    const { reason = '', message } = state.waiting ?? {};
    const ended = state.terminated ?? lastState?.terminated;
    const isStuck = !['', 'ContainerCreating', 'PodInitializing', 'CrashLoopBackOff'].includes(reason);
    if (isStuck) return [`container ${name}`, reason, message].filter(Boolean).join(': ');
    if (!ready && ended && (ended.exitCode !== 0 || reason === 'CrashLoopBackOff'))
      return `container ${name} ended with exit code ${ended.exitCode} (${ended.reason ?? reason})`;
  }
  return undefined;
}

export function trueCondition(
  status: { readonly conditions?: readonly Condition[] | null },
  type: string,
): Condition | undefined {
  return status.conditions?.find((each) => each.type === type && each.status === 'True');
}

export function formatSelector({ matchLabels = {}, matchExpressions = [] }: Selector): string {
  const expressions = matchExpressions.map(({ key, operator, values }) => {
    if (values?.length) return `${key} ${operator.toLowerCase()} (${values.join(',')})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels).map((label) => label.join('=')), ...expressions].join(',');
}
