/** Millicores for `cpu`, and plain units for the rest. */
export type Resources = Readonly<Record<string, number>>;

export type Labels = Readonly<Record<string, string>>;

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

/** What operators and their tools have put on a Node. */
export interface NodeMarks {
  readonly labels: Labels;
  readonly taints: readonly Taint[];
}

/** The labels, by key, and the taints, by `taintId`, that muster has put on a Node. Only these are ever taken off. */
export interface OwnedMarks {
  readonly labels: readonly string[];
  readonly taints: readonly string[];
}

export interface Toleration extends Partial<Taint> {
  readonly operator?: string;
}

export interface Selector {
  readonly matchLabels?: Labels;
  readonly matchExpressions?: readonly {
    readonly key: string;
    readonly operator: string;
    readonly values?: readonly string[];
  }[];
}

export interface Named {
  readonly namespace: string;
  readonly name: string;
}

export interface OwnerRef extends Named {
  readonly kind: string;
}

export interface Pod extends Named {
  readonly uid: string;
  readonly node?: string;
  /** Its controller. A static pod's is its Node. */
  readonly owner?: OwnerRef;
  readonly labels: Labels;
  readonly ready: boolean;
  readonly finished: boolean;
  readonly hostNetwork?: boolean;
  /** When a terminating pod's grace period ends. */
  readonly deletionAt?: number;
  readonly graceSeconds?: number;
  readonly finalizers: readonly string[];
  readonly requests: Resources;
  readonly tolerations: readonly Toleration[];
  readonly nodeSelector: Labels;
  readonly emptyDirs: readonly string[];
  readonly claims: readonly string[];
  readonly images?: readonly string[];
  readonly createdAt?: number;
  readonly priorityClass?: string;
  /** It has a volume with the cluster's CA, as each pod has that is given a token. */
  readonly mountsRootCa?: boolean;
  /** Why it does not run, in the scheduler's or the kubelet's words. */
  readonly waiting?: string;
}

export interface DisruptionBudget extends Named {
  readonly selector?: Selector;
  readonly allowed: number;
}

export interface Volume {
  readonly name: string;
  readonly claim?: Named;
  readonly driver?: string;
  /** Its data is on a host's own disk. */
  readonly local: boolean;
  /** The hostname labels that it is tied to. */
  readonly hostnames: readonly string[];
}

export interface Attachment {
  readonly name: string;
  readonly uid: string;
  readonly node: string;
  readonly volume?: string;
  readonly isAttached: boolean;
  readonly finalizers: readonly string[];
}

export interface Workloads {
  readonly pods: readonly Pod[];
  readonly budgets: readonly DisruptionBudget[];
  readonly volumes: readonly Volume[];
  readonly attachments: readonly Attachment[];
}

/** What draining a host does to the workloads on it. Pods and budgets are `namespace/name`. */
export interface Impact {
  readonly moving: readonly string[];
  readonly budgets: readonly { readonly name: string; readonly allowed: number; readonly pods: readonly string[] }[];
  /** Pods under several budgets, which the eviction API never lets go. */
  readonly overlapping: readonly { readonly pod: string; readonly budgets: readonly string[] }[];
  readonly unmanaged: readonly string[];
  /** An emptyDir goes with its pod. A `persistent` local volume is lost only if its host leaves. */
  readonly localData: readonly { readonly holder: string; readonly what: string; readonly persistent?: true }[];
  readonly unplaceable: readonly { readonly pod: string; readonly why: string }[];
  readonly volumes: number;
}

export function fullName({ namespace, name }: Named): string {
  return `${namespace}/${name}`;
}

/** Static and DaemonSet pods belong to their host, and end with it. */
export function isEvictable(pod: Pod): boolean {
  return pod.owner?.kind !== 'Node' && pod.owner?.kind !== 'DaemonSet';
}

export function finalizersOf({ finalizers }: Pod | Attachment): string {
  return finalizers.length === 0 ? '' : `, held by the finalizer ${finalizers.join(', ')}`;
}

export function volumesOf(pod: Pod, volumes: readonly Volume[]): Volume[] {
  if (pod.claims.length === 0) return [];
  return volumes.filter(({ claim }) => claim?.namespace === pod.namespace && pod.claims.includes(claim.name));
}

/** Its volume is on one host's disk, so it can run nowhere else. */
export function isPinned(pod: Pod, volumes: readonly Volume[]): boolean {
  return volumesOf(pod, volumes).some(({ hostnames }) => hostnames.length === 1);
}

export function selects(selector: Selector | undefined, labels: Labels): boolean {
  if (!selector) return false;
  const hasLabels = Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
  return (
    hasLabels &&
    (selector.matchExpressions ?? []).every(({ key, operator, values }) => {
      const value = labels[key];
      const found = value !== undefined && (operator.endsWith('In') ? values?.includes(value) === true : true);
      return operator === 'In' || operator === 'Exists' ? found : !found;
    })
  );
}
