import { configuresNetwork, describeObject, type ObjectRef } from '../model/addon.js';
import { sortBy } from '../util/group.js';
import type { Api } from './api.js';
import type { Condition, Metadata } from './objects.js';
import { collectionOf } from './resources.js';
import {
  formatSelector,
  isPodReady,
  type PodObject,
  trueCondition,
  whyNotRolledOut,
  whyPodIsNotReady,
  type Workload,
} from './rollout-status.js';

export interface NotReady {
  readonly ref: ObjectRef;
  readonly why: string;
  /** Waiting cannot help. */
  readonly isFinal?: boolean;
}

export const COREDNS: ObjectRef = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  namespace: 'kube-system',
  name: 'coredns',
};

const WORKLOADS = ['apps/v1 Deployment', 'apps/v1 DaemonSet', 'apps/v1 StatefulSet', 'batch/v1 Job'];

/** Whether workloads are running, and if not, why. */
export class Readiness {
  constructor(private readonly api: Api) {}

  /** An object that runs no pods is ready as it is. */
  async check(ref: ObjectRef): Promise<NotReady | undefined> {
    if (ref.apiVersion === 'v1' && ref.kind === 'Pod') return this.checkPod(ref);
    if (!WORKLOADS.includes(`${ref.apiVersion} ${ref.kind}`)) return undefined;
    const workload = await this.read<Workload>(ref);
    // A Job may be deleted as soon as it has finished.
    if (!workload) return ref.kind === 'Job' ? undefined : { ref, why: `${describeObject(ref)} does not exist` };
    if (whyNotRolledOut(workload) === undefined) return undefined;

    const query = { labelSelector: formatSelector(workload.spec.selector ?? {}) };
    const [all, lost] = await Promise.all([
      this.api.list(`/api/v1/namespaces/${ref.namespace}/pods`, (pod: PodObject) => pod, query),
      this.lostNodes(),
    ]);
    const pods = all.filter(({ metadata }) => metadata.deletionTimestamp === undefined);
    const isOnLostNode = ({ spec }: PodObject): boolean => lost.includes(spec.nodeName ?? '');
    const excused = (ref.kind === 'Deployment' ? pods : all).filter(isOnLostNode).length;
    const lacks = whyNotRolledOut(workload, excused);
    if (lacks === undefined) return undefined;

    const waiting = pods.filter((pod) => !isPodReady(pod) && !isOnLostNode(pod));
    const pod = waiting.find((each) => whyPodIsNotReady(each) !== undefined) ?? waiting[0];
    const cause = pod
      ? await this.explain(pod)
      : (trueCondition(workload.status, 'ReplicaFailure')?.message ?? (await this.lastWarning(workload.metadata)));
    const failed = trueCondition(workload.status, 'Failed');
    const state = failed ? `has failed (${failed.reason})` : lacks;
    return {
      ref,
      why: [`${describeObject(ref)} ${state}`, cause].filter(Boolean).join('; '),
      isFinal: failed !== undefined,
    };
  }

  /** Undefined if the cluster has no CoreDNS. */
  async hasDns(): Promise<boolean | undefined> {
    const coredns = await this.read<Workload>(COREDNS);
    return coredns?.spec.replicas ? (coredns.status.availableReplicas ?? 0) > 0 : undefined;
  }

  async configuresNetwork(ref: ObjectRef): Promise<boolean> {
    const daemonSet =
      ref.apiVersion === 'apps/v1' && ref.kind === 'DaemonSet' ? await this.read<Workload>(ref) : undefined;
    return configuresNetwork({ ...ref, spec: daemonSet?.spec });
  }

  private async checkPod(ref: ObjectRef): Promise<NotReady | undefined> {
    const pod = await this.read<PodObject>(ref);
    if (!pod || isPodReady(pod)) return undefined;
    return { ref, why: await this.explain(pod), isFinal: pod.status.phase === 'Failed' };
  }

  private async explain(pod: PodObject): Promise<string> {
    const { metadata, spec } = pod;
    const why = whyPodIsNotReady(pod) ?? (await this.lastWarning(metadata)) ?? 'it is starting';
    return `pod ${metadata.name}${spec.nodeName ? ` on ${spec.nodeName}` : ''}: ${why}`;
  }

  private async lastWarning({ namespace, uid }: Metadata): Promise<string | undefined> {
    const events = await this.api.list(
      `/api/v1/namespaces/${namespace}/events`,
      ({ message, lastTimestamp }: { message?: string; lastTimestamp?: string }) => ({ message, lastTimestamp }),
      { fieldSelector: `involvedObject.uid=${uid},type=Warning` },
    );
    return sortBy(events, ({ lastTimestamp }) => Date.parse(lastTimestamp ?? '') || 0).at(-1)?.message;
  }

  private async lostNodes(): Promise<string[]> {
    type Node = { metadata: Metadata; status: { conditions?: Condition[] } };
    const nameIfLost = ({ metadata, status }: Node): string[] =>
      status.conditions?.some((each) => each.type === 'Ready' && each.status === 'Unknown') ? [metadata.name] : [];
    return (await this.api.list('/api/v1/nodes', nameIfLost)).flat();
  }

  private read<Item>({ apiVersion, kind, namespace, name }: ObjectRef): Promise<Item | undefined> {
    return this.api.get<Item>(`${collectionOf({ apiVersion, name: `${kind.toLowerCase()}s` }, namespace)}/${name}`);
  }
}
