import type { JoinOrder } from '../host/kubeadm/input.js';
import type { Machine } from '../host/machine.js';
import type { KubeadmDocuments } from '../model/desired.js';
import type { HostRecord } from '../model/record.js';
import type { StepContext } from './step-context.js';

/** What kubeadm's phases need on a host that is already a member. */
export async function memberOrder(
  host: HostRecord,
  machine: Machine,
  documents: KubeadmDocuments,
  { record }: StepContext,
): Promise<JoinOrder> {
  if (!record.identity) throw new Error('There is no cluster.');
  const { fitness } = await machine.inspect(documents, true);
  return {
    lineage: record.lineage,
    cluster: record.identity,
    host,
    documents,
    kubeadmVersion: fitness?.kubeadm ?? record.identity.version,
    criSocket: fitness?.criSocket ?? 'unix:///run/containerd/containerd.sock',
  };
}
