import type { CaRotation } from '../../model/ca-rotation.js';
import { fullName, type OwnerRef, type Pod } from '../../model/workload.js';

/** It has the API's credentials, and may have read the CA before the new one was added to them. */
export function isStale({ mountsRootCa, createdAt = 0, finished, deletionAt }: Pod, rotation?: CaRotation): boolean {
  const isRunning = !finished && deletionAt === undefined;
  return mountsRootCa === true && isRunning && createdAt <= (rotation?.publishedAt ?? Infinity);
}

/** The cluster needs it, and its controller will replace it. */
export type SystemPod = Pod & { readonly owner: OwnerRef };

export function isSystemPod(pod: Pod): pod is SystemPod {
  const isReplaced = ['DaemonSet', 'ReplicaSet', 'StatefulSet'].includes(pod.owner?.kind ?? '');
  return isReplaced && (pod.priorityClass?.startsWith('system-') ?? false);
}

export function workloadOf({ owner }: SystemPod): string {
  return fullName(owner);
}
