import type { BackupHeader } from '../../model/backup.js';
import { withoutAddresses } from '../../model/desired.js';
import { answered } from '../../model/observed.js';
import { isInService, type Phase } from '../../model/record.js';
import type { Subject } from '../../model/step.js';
import { canFence } from '../../model/version.js';
import { list } from '../../util/words.js';
import type { Draft } from '../builder.js';
import { evidenceOf } from '../inventory/explain.js';
import { callRoll } from '../inventory/match-hosts.js';
import { addMembershipSteps } from '../membership/plan.js';
import type { Situation } from '../plan-input.js';

/**
 * A restored etcd is the past. These steps bring it up to the record: who is fenced, who has left, and who has joined
 * since. Returns the cluster as they will leave it.
 */
export function addReconcileSteps(situation: Situation, header: BackupHeader, seed: Subject, draft: Draft): Situation {
  const { record, live } = situation;
  const hosts = [...record.hosts.values()];
  const seedRecord = record.hosts.get(seed.host);
  const masters = [seedRecord?.nodeAddress ?? seed.host];
  const forcedOut = hosts.filter(({ phase, grounds }) => phase === 'tombstone' && grounds);
  const fences = canFence(header.version) ? forcedOut.map(({ name, address }) => ({ name, address })) : undefined;
  const staying = new Set(hosts.filter(({ phase }) => phase !== 'tombstone').map(({ name }) => name));
  const nodes = header.nodes.filter((name) => !staying.has(name));
  const work = [
    'match the Nodes and fences to the record',
    ...(nodes.length > 0 ? [`delete the Node of ${list(nodes)}`] : []),
    ...(fences?.length ? [`fence ${list(fences.map(({ name }) => name))}`] : []),
  ];
  const reconcile = draft.add({ kind: 'reconcile', fences, nodes, ...seed, detail: work.join('; ') });

  // A kubelet registers only when it starts, and one that joined after the backup has no Node in it.
  const restart = { kind: 'restart-kubelet', detail: '' } as const;
  const restarts = [draft.add({ ...restart, ...seed }, [reconcile])];
  const sightings = new Map(live.hosts);
  for (const entry of callRoll(situation).entries) {
    const { address: host, name, recorded, sighting, presence } = entry;
    if (recorded?.role !== 'node' || !isInService(recorded)) continue;
    if (presence !== 'here' || !answered(sighting)) {
      draft.warn(`${name} is not told of the restore: ${evidenceOf(entry)}. When it is back, run: muster apply`);
      continue;
    }
    const subject = { host, name, reason: 'worker, reports to the restored cluster' };
    let last = reconcile;
    if (record.identity?.endpoint === undefined) {
      last = draft.add({ kind: 'balancer', masters, ...subject, detail: `lead to ${seed.name}` }, [last]);
      const balancer = { image: situation.desired.settings.balancerImage, masters };
      sightings.set(host, { ...sighting, facts: { ...sighting.facts, balancer } });
    }
    restarts.push(draft.add({ ...restart, ...subject }, [last]));
  }
  draft.continueAfter([draft.add({ kind: 'mark-master', ...seed, detail: 'label and taint its Node' }, restarts)]);

  // No Node is assumed, since the backup does not say which it has. The steps that follow do without.
  const api = { version: header.version, nodes: [], fences: fences ?? [] };
  const member = { id: seedRecord?.memberId ?? 'restored', name: seed.name, peerUrls: [], learner: false };
  const etcd = { quorum: true, members: [{ ...member, leader: true, answers: true, healthy: true }] };
  return { ...situation, live: { at: live.at, hosts: sightings, api, etcd } };
}

/** The other masters join the restored one as any master does, and those that are dead leave as any does. */
export function addRejoinSteps(situation: Situation, seed: string, draft: Draft): void {
  const { record, desired, request } = situation;
  const masters = [...record.hosts.values(), ...desired.hosts].filter(({ role }) => role === 'master');
  const phaseOf = (address: string): Phase | undefined => record.hosts.get(address)?.phase;
  const only = [...new Set(masters.map(({ address }) => address))].filter(
    (address) => address !== seed && (phaseOf(address) !== 'tombstone' || request.accepted?.includes(address)),
  );
  const dead = only.filter((address) => phaseOf(address) === 'forcing');
  const rest = { ...situation, desired: withoutAddresses(desired, dead), request: { ...request, only, force: dead } };

  const earlier = draft.steps.length;
  addMembershipSteps(rest, callRoll(rest), draft);
  if (draft.blockedHosts.length > 0) return;
  const subject = { host: seed, name: record.hosts.get(seed)?.name ?? seed, reason: 'master, has the backup' };
  draft.add({ kind: 'end-restore', ...subject, detail: 'record that it is finished' }, draft.steps.slice(earlier));
}
