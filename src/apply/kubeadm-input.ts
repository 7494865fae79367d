import type { KubeadmInput } from '../host/kubeadm/input.js';
import type { Machine } from '../host/machine.js';
import type { KubeadmDocuments } from '../model/desired.js';
import type { HostRecord } from '../model/record.js';
import type { StepContext } from './step-context.js';

/** What kubeadm's phases need on a host that is already a member. */
export async function kubeadmInputFor(
  host: HostRecord,
  machine: Machine,
  documents: KubeadmDocuments,
  { record }: StepContext,
): Promise<KubeadmInput> {
  if (!record.identity) throw new Error('There is no cluster.');
  const { joinFacts } = await machine.inspect(documents, true);
  return {
    lineage: record.lineage,
    cluster: record.identity,
    host,
    documents,
    kubeadmVersion: joinFacts?.kubeadm ?? record.identity.version,
    criSocket: joinFacts?.criSocket ?? 'unix:///run/containerd/containerd.sock',
  };
}
