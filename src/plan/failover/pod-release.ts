import { mayBeDown } from '../../model/downtime.js';
import type { PodDeletionPolicy } from '../../model/settings.js';
import type { Plan } from '../../model/step.js';
import { fullName, volumesOf } from '../../model/workload.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';

const OWNERS: Readonly<Record<PodDeletionPolicy, readonly string[]>> = {
  'do-nothing': [],
  'delete-statefulset-pod': ['StatefulSet'],
  'delete-deployment-pod': ['ReplicaSet'],
  'delete-both-statefulset-and-deployment-pod': ['StatefulSet', 'ReplicaSet'],
};

/** `nodeDownPodDeletionPolicy`: it evicts no pod, and only finishes evictions that a down Node cannot. */
export function planPodRelease(input: PlanInput): Plan {
  const { desired, record, observed } = input;
  const { nodeDownPodDeletionPolicy: policy, nodeDownVolumeDrivers: drivers } = desired.settings;
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder) => {
    const { nodes = [], workloads } = observed.api ?? {};
    const excused = [...record.hosts.values()].filter((host) => mayBeDown(host, observed.at));
    const spared = new Set([...nodes.filter(({ ready }) => ready), ...excused].map(({ name }) => name));
    const addresses = new Map([...record.hosts.values()].map(({ name, address }) => [name, address]));

    for (const pod of workloads?.pods ?? []) {
      const { node, namespace, name, uid } = pod;
      const isOverdue = pod.deletionAt !== undefined && pod.deletionAt <= observed.at;
      if (node === undefined || spared.has(node) || !isOverdue || !OWNERS[policy].includes(pod.owner?.kind ?? ''))
        continue;
      const volumes = volumesOf(pod, workloads?.volumes ?? [])
        .filter(({ driver }) => driver !== undefined && (drivers.length === 0 || drivers.includes(driver)))
        .map((volume) => volume.name);
      if (volumes.length === 0) continue;
      const target = { host: addresses.get(node) ?? node, name: node, reason: `down, under ${policy}` };
      builder.add({ kind: 'release-pod', pod: { namespace, name, uid }, volumes, ...target, detail: fullName(pod) });
    }
  });
}
