import {
  type DisruptionBudget,
  fullName,
  type Labels,
  type Named,
  type OwnerRef,
  type Pod,
  type Resources,
  type Selector,
  selects,
  type Toleration,
} from '../model/workload.js';
import { type Api, apiError, responseMessage } from './api.js';
import { type Condition, type Metadata, toResources } from './objects.js';

interface Container {
  readonly image: string;
  readonly restartPolicy?: string;
  readonly resources?: { readonly requests?: Labels };
}

interface PodObject {
  readonly metadata: Metadata;
  readonly spec: {
    readonly nodeName?: string;
    readonly hostNetwork?: boolean;
    readonly priorityClassName?: string;
    readonly terminationGracePeriodSeconds?: number;
    readonly nodeSelector?: Labels;
    readonly tolerations?: readonly Toleration[];
    readonly containers: readonly Container[];
    readonly initContainers?: readonly Container[];
    readonly overhead?: Labels;
    readonly volumes?: readonly {
      readonly name: string;
      readonly emptyDir?: object;
      readonly ephemeral?: object;
      readonly projected?: { readonly sources?: readonly { readonly configMap?: { readonly name: string } }[] };
      readonly persistentVolumeClaim?: { readonly claimName: string };
    }[];
  };
  readonly status: {
    readonly phase?: string;
    readonly conditions?: readonly Condition[];
    readonly containerStatuses?: readonly { readonly state?: { readonly waiting?: { readonly reason?: string } } }[];
  };
}

interface ControllerObject {
  readonly metadata: Metadata;
  readonly spec: { readonly replicas?: number; readonly selector: Selector };
  readonly status: { readonly availableReplicas?: number };
}

interface BudgetObject {
  readonly metadata: Metadata;
  readonly spec: { readonly selector?: Selector };
  readonly status?: { readonly disruptionsAllowed?: number };
}

export type Eviction =
  | { readonly outcome: 'accepted' }
  /** After `later` a retry may succeed. After `never` it cannot. */
  | { readonly outcome: 'later' | 'never'; readonly why: string };

/** A Deployment, StatefulSet or ReplicaSet. */
export interface Controller {
  readonly owner: OwnerRef;
  readonly wanted: number;
  readonly available: number;
  readonly pods: readonly Pod[];
}

export class Pods {
  constructor(private readonly api: Api) {}

  list(node?: string): Promise<Pod[]> {
    return this.api.list('/api/v1/pods', toPod, node === undefined ? {} : { fieldSelector: `spec.nodeName=${node}` });
  }

  /**
   * A Node's pods as the API server has last seen them, which may lack the very newest. After any write, `list` waits up
   * to 100 ms for the server to confirm that it is current.
   */
  listCached(node: string): Promise<Pod[]> {
    return this.api.list('/api/v1/pods', toPod, { fieldSelector: `spec.nodeName=${node}`, resourceVersion: '0' });
  }

  /** CoreDNS's and kube-proxy's, by the labels that kubeadm gives them. */
  listSystem(): Promise<Pod[]> {
    return this.api.list('/api/v1/namespaces/kube-system/pods', toPod, {
      labelSelector: 'k8s-app in (kube-dns,kube-proxy)',
    });
  }

  async listOwnedBy(owner: OwnerRef): Promise<Pod[]> {
    const pods = await this.api.list(`/api/v1/namespaces/${owner.namespace}/pods`, toPod);
    return pods.filter((pod) => isOwnedBy(pod, owner));
  }

  budgets(): Promise<DisruptionBudget[]> {
    return this.api.list('/apis/policy/v1/poddisruptionbudgets', ({ metadata, spec, status }: BudgetObject) => ({
      ...nameOf(metadata),
      selector: spec.selector,
      allowed: status?.disruptionsAllowed ?? 0,
    }));
  }

  async evict({ namespace, name, uid }: Pod): Promise<Eviction> {
    const path = `${pathOf({ namespace, name })}/eviction`;
    const eviction = { metadata: { namespace, name }, deleteOptions: { preconditions: { uid } } };
    const response = await this.api.send('POST', path, { apiVersion: 'policy/v1', kind: 'Eviction', ...eviction });
    // 404 and 409 say that this pod has gone already.
    if ([200, 201, 404, 409].includes(response.status)) return { outcome: 'accepted' };
    const { details } = response.body as { details?: { causes?: { message: string }[] } };
    const why = details?.causes?.[0]?.message ?? responseMessage(response);
    if (response.status === 429 || (response.status === 403 && why.includes('being terminated'))) {
      return { outcome: 'later', why };
    }
    if (response.status === 500 && why.includes('more than one')) return { outcome: 'never', why };
    throw apiError('POST', path, response);
  }

  /** `now` does not wait for the kubelet, and is safe only where the pod cannot still be running. */
  async delete(pod: Named & { uid: string }, when: 'gracefully' | 'now'): Promise<void> {
    await this.api.delete(pathOf(pod), { uid: pod.uid, gracePeriodSeconds: when === 'now' ? 0 : undefined });
  }

  /** For a pod that cannot still be running. Its controller then replaces it, and no budget counts it any more. */
  async markFailed(pod: Pod): Promise<void> {
    const patch = { metadata: { uid: pod.uid }, status: { phase: 'Failed' } };
    // 409 and 422 say that a newer pod has its name.
    await this.api.expect('PATCH', `${pathOf(pod)}/status`, patch, 404, 409, 422);
  }

  /** For a ReplicaSet this returns its Deployment, which may be in the middle of a rollout. */
  async controller(owner: OwnerRef): Promise<Controller | undefined> {
    if (!['Deployment', 'ReplicaSet', 'StatefulSet'].includes(owner.kind)) return undefined;
    const object = await this.api.get<ControllerObject>(
      `/apis/apps/v1/namespaces/${owner.namespace}/${owner.kind.toLowerCase()}s/${owner.name}`,
    );
    if (!object) return undefined;
    const parent = ownerOf(object.metadata);
    if (parent?.kind === 'Deployment') return this.controller(parent);

    const { selector, replicas = 1 } = object.spec;
    const labelSelector = Object.entries(selector.matchLabels ?? {}).map((label) => label.join('='));
    const listed = await this.api.list(`/api/v1/namespaces/${owner.namespace}/pods`, toPod, {
      labelSelector: labelSelector.join(','),
    });
    const pods = listed.filter((pod) => selects(selector, pod.labels) && isOwnedBy(pod, owner));
    // The status lags behind an eviction, and a pod's readiness ignores minReadySeconds, so the lower count is used.
    const serving = pods.filter((pod) => pod.ready && pod.deletionAt === undefined).length;
    return { owner, wanted: replicas, available: Math.min(serving, object.status.availableReplicas ?? 0), pods };
  }
}

function isOwnedBy({ owner }: Pod, controller: OwnerRef): boolean {
  if (!owner) return false;
  if (controller.kind !== 'Deployment') return owner.kind === controller.kind && owner.name === controller.name;
  return owner.kind === 'ReplicaSet' && fullName(owner).replace(/-[^-]*$/, '') === fullName(controller);
}

function pathOf({ namespace, name }: Named): string {
  return `/api/v1/namespaces/${namespace}/pods/${name}`;
}

function nameOf({ namespace = '', name }: Metadata): Named {
  return { namespace, name };
}

function ownerOf(metadata: Metadata): OwnerRef | undefined {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  return owner && { kind: owner.kind, namespace: metadata.namespace ?? '', name: owner.name };
}

function toPod({ metadata, spec, status }: PodObject): Pod {
  const condition = (type: string): Condition | undefined => status.conditions?.find((each) => each.type === type);
  const stalled = status.containerStatuses?.find(({ state }) => state?.waiting);
  const volumes = spec.volumes ?? [];
  return {
    ...nameOf(metadata),
    uid: metadata.uid,
    node: spec.nodeName,
    owner: ownerOf(metadata),
    labels: metadata.labels ?? {},
    ready: condition('Ready')?.status === 'True',
    finished: status.phase === 'Succeeded' || status.phase === 'Failed',
    hostNetwork: spec.hostNetwork,
    deletionAt: metadata.deletionTimestamp === undefined ? undefined : Date.parse(metadata.deletionTimestamp),
    graceSeconds: spec.terminationGracePeriodSeconds,
    finalizers: metadata.finalizers ?? [],
    requests: requestsOf(spec),
    tolerations: spec.tolerations ?? [],
    nodeSelector: spec.nodeSelector ?? {},
    emptyDirs: volumes.filter(({ emptyDir }) => emptyDir).map(({ name }) => name),
    images: spec.containers.map(({ image }) => image),
    claims: volumes.flatMap(
      ({ name, ephemeral, persistentVolumeClaim }) =>
        persistentVolumeClaim?.claimName ?? (ephemeral ? `${metadata.name}-${name}` : []),
    ),
    createdAt: metadata.creationTimestamp === undefined ? undefined : Date.parse(metadata.creationTimestamp),
    priorityClass: spec.priorityClassName,
    mountsRootCa: volumes.some(({ projected }) =>
      projected?.sources?.some(({ configMap }) => configMap?.name === 'kube-root-ca.crt'),
    ),
    waiting:
      schedulerReason(condition('PodScheduled')) ?? stalled?.state?.waiting?.reason ?? condition('Ready')?.message,
  };
}

/** Its first sentence is the reason. The rest tells what else the scheduler tried. */
function schedulerReason(scheduled: Condition | undefined): string | undefined {
  return scheduled?.message?.split('. ', 1)[0];
}

/**
 * Counts as the scheduler does: containers and sidecars add up, but an init container runs alone. Containers of 100m
 * and 200m with an init container of 500m request 500m.
 */
function requestsOf({ containers, initContainers = [], overhead }: PodObject['spec']): Resources {
  const total: Record<string, number> = {};
  const merge = (quantities: Labels | undefined, combine: (a: number, b: number) => number): void => {
    for (const [name, amount] of Object.entries(toResources(quantities)))
      total[name] = combine(total[name] ?? 0, amount);
  };
  const add = (a: number, b: number): number => a + b;
  const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always');
  for (const { resources } of [...containers, ...sidecars]) merge(resources?.requests, add);
  for (const { resources } of initContainers) merge(resources?.requests, Math.max);
  merge(overhead, add);
  return total;
}
