import { RESTART_TIMEOUT_MS } from '../../checks.js';
import type { StepContext } from '../../step-context.js';
import { awaitServing, explain } from './health-gate.js';

/**
 * Follows work in which kubeadm may sign a master's certificates. In a cluster that was imported with long-lived ones,
 * such as sealos's, the new ones then last as long, unless the Clusterfile says how long they are to last.
 */
export async function keepingLifetime(work: Promise<void>, context: StepContext): Promise<void> {
  await work;
  const { record, label, session, clients } = context;
  const expires = record.identity?.certificatesExpire;
  const isChosen = session.desired.kubeadm.cluster.certificateValidityPeriod !== undefined;
  if (expires === undefined || isChosen || record.hosts.get(label.host)?.role !== 'master') return;

  const { certificates } = await context.connect();
  const parts = await certificates.lengthen(expires);
  if (parts.length === 0) return;
  const fault = await awaitServing(context, { parts, deadline: clients.clock.now() + RESTART_TIMEOUT_MS }, 0);
  if (fault) context.warn(`${label.name} has its long-lived certificates, but ${await explain(fault, context)}`);
}
