import { advice, muster } from '../../model/advice.js';
import { balancerFor } from '../../model/api-endpoint.js';
import type { BackupHeader } from '../../model/backup.js';
import { withoutAddresses } from '../../model/desired.js';
import {
  type ClusterRecord,
  type HostRecord,
  isInService,
  mayHaveConfiguration,
  type Phase,
  type RecordChange,
} from '../../model/record.js';
import type { Component } from '../../model/rollout.js';
import type { StepTarget } from '../../model/step.js';
import { canFence } from '../../model/version.js';
import { formatList } from '../../util/words.js';
import type { PendingStep, PlanBuilder } from '../builder.js';
import { addPodRestart } from '../ca-rotation/restore.js';
import { describeAccess } from '../inventory/explain.js';
import { matchHosts } from '../inventory/match-hosts.js';
import { addMembershipSteps } from '../membership/plan.js';
import { apiEndpoint, type PlanInput } from '../plan-input.js';
import { changedComponents } from '../rollout/config-diff.js';
import { listDue } from '../rollout/reconfigure.js';
import { VipSteps } from '../vip/vip-steps.js';

/**
 * A restored etcd is out of date. These steps make it match the record: who is fenced, who has left, and who has joined
 * since. Returns the cluster as they will leave it.
 */
export function addReconcileSteps(
  input: PlanInput,
  header: BackupHeader,
  seed: StepTarget,
  builder: PlanBuilder,
): PlanInput {
  const { record, observed } = input;
  const hosts = [...record.hosts.values()];
  const seedRecord = record.hosts.get(seed.host);
  const masters = [seedRecord?.nodeAddress ?? seed.host];
  const forcedOut = hosts.filter(({ phase, grounds }) => phase === 'tombstone' && grounds);
  const fences = canFence(header.version) ? forcedOut.map(({ name, address }) => ({ name, address })) : undefined;
  const staying = new Set(hosts.filter(({ phase }) => phase !== 'tombstone').map(({ name }) => name));
  const nodes = header.nodes.filter((name) => !staying.has(name));
  const work = [
    'match the Nodes and fences to the record',
    ...(nodes.length > 0 ? [`delete the Node of ${formatList(nodes)}`] : []),
    ...(fences?.length ? [`fence ${formatList(fences.map(({ name }) => name))}`] : []),
  ];
  const reconcile = builder.add({ kind: 'reconcile', fences, nodes, ...seed, detail: work.join('; ') });

  const changed = changedSinceBackup(record, header);
  if (changed.length > 0)
    builder.warn(
      advice`The backup has an older configuration of ${formatList(changed)}, which hosts that join will get. To roll out the Clusterfile's again, afterwards run: ${muster('apply')}`,
    );

  // A kubelet registers only when it starts, and one that joined after the backup has no Node in it.
  const restart = { kind: 'restart-kubelet', detail: '' } as const;
  const seedRestart = builder.add({ ...restart, ...seed }, [reconcile]);
  const restarts: PendingStep[] = [];
  const balancer = balancerFor(apiEndpoint(input), masters);
  const probes = new Map(observed.hosts);
  for (const entry of matchHosts(input).entries) {
    const { address: host, name, recorded, probe, access } = entry;
    if (recorded?.role !== 'node' || !isInService(recorded)) continue;
    if (access !== 'logged-in') {
      builder.warn(
        advice`${name} cannot be pointed at the restored cluster: ${describeAccess(entry)}. When it is back, run: ${muster('apply')}`,
      );
      continue;
    }
    if (probe.facts.kubernetesFiles.length === 0) {
      builder.warn(advice`${name} was found blank. To join it again, afterwards run: ${muster('apply')}`);
      // The steps that follow then leave it alone too.
      probes.delete(host);
      continue;
    }
    const target = { host, name, reason: 'worker, reports to the restored cluster' };
    let last = reconcile;
    if (balancer) {
      last = builder.add({ kind: 'balancer', masters, ...target, detail: `lead to ${seed.name}` }, [last]);
      probes.set(host, { ...probe, facts: { ...probe.facts, balancer } });
    }
    restarts.push(builder.add({ ...restart, ...target }, [last]));
  }
  const marked = builder.add({ kind: 'mark-master', ...seed, detail: 'label and taint its Node' }, [seedRestart]);
  // Until this step is done no other command may run, so a sick worker that held it up could never be repaired.
  builder.followEvenIfFailed(marked, restarts);
  builder.continueAfter([marked]);

  // No Node is assumed, since the backup does not say which it has. The steps that follow do without.
  const api = { version: header.version, nodes: [], fences: fences ?? [] };
  const member = { id: seedRecord?.memberId ?? 'restored', name: seed.name, peerUrls: [], learner: false };
  const etcd = { quorum: true, members: [{ ...member, leader: true, answers: true, healthy: true }] };
  return { ...input, observed: { at: observed.at, hosts: probes, api, etcd } };
}

/** The components whose configuration has been changed since the backup was taken. */
function changedSinceBackup({ documents }: ClusterRecord, header: BackupHeader): Component[] {
  return documents && header.documents ? changedComponents(header.documents, documents) : [];
}

/**
 * A restore brings back the old ConfigMaps, while the hosts keep their newer configuration. Recording that makes the
 * next apply bring both in line with the Clusterfile.
 */
export function recordRestoredDocuments(record: ClusterRecord, header: BackupHeader): RecordChange {
  const changed = changedSinceBackup(record, header);
  if (changed.length === 0) return {};
  const put = [...record.hosts.values()].filter(mayHaveConfiguration).map((host): HostRecord => {
    const due = listDue({ ...host, updated: [] }, changed);
    return { ...host, outdated: due.length > 0 ? due : undefined, updated: undefined };
  });
  return { fields: { documents: header.documents, pendingDocuments: undefined }, put };
}

/** The other masters join the restored one as any master does, and those that are dead leave as any does. */
export function addRejoinSteps(input: PlanInput, seed: string, header: BackupHeader, builder: PlanBuilder): void {
  const { record, desired, request } = input;
  const masters = [...record.hosts.values(), ...desired.hosts].filter(({ role }) => role === 'master');
  const phaseOf = (address: string): Phase | undefined => record.hosts.get(address)?.phase;
  const hosts = [...new Set(masters.map(({ address }) => address))].filter(
    (address) => address !== seed && (phaseOf(address) !== 'tombstone' || request.acceptedKeys?.includes(address)),
  );
  const dead = hosts.filter((address) => phaseOf(address) === 'forcing');
  const rest = {
    ...input,
    desired: withoutAddresses(desired, dead),
    request: { ...request, kind: 'hosts', hosts, force: dead },
  } as const;

  const earlier = builder.steps.length;
  addMembershipSteps(rest, matchHosts(rest), builder);
  if (builder.blockedHosts.length > 0) return;
  // Even where no other master joins or leaves, the backup may have gone to a blank one.
  if (!builder.steps.some(({ body }) => body.kind === 'configure-vip'))
    new VipSteps(builder, rest, matchHosts(rest), record.apiVip).update([]);
  const target = { host: seed, name: record.hosts.get(seed)?.name ?? seed, reason: 'master, has the backup' };
  addPodRestart(record, header, target, builder);
  builder.add({ kind: 'end-restore', ...target, detail: 'record that it is finished' }, builder.steps.slice(earlier));
}
