import { peerAddresses } from '../model/live.js';
import { minorOf } from '../model/version.js';
import type { Draft } from './draft.js';
import type { Move } from './moves.js';
import { labelOf } from './quorum.js';
import type { Roll } from './roll-call.js';
import type { Situation } from './situation.js';

/** What the operator should know, though the plan does nothing about it. */
export function addNotices(situation: Situation, roll: Roll, moves: readonly Move[], draft: Draft): void {
  if (situation.live.assumed) {
    const assumption = situation.record.identity ? 'that the record is true' : 'blank hosts, since there is no record';
    draft.warn(`Offline: no host was contacted. This plan assumes ${assumption}.`);
  }
  // Where the file itself is applied, its reader has said this.
  if (situation.request.only) return noteMasterCount(roll, moves, draft);
  noteStrays(roll, draft);
  noteFixedSettings(situation, draft);
}

function noteMasterCount(roll: Roll, moves: readonly Move[], draft: Draft): void {
  const masters = roll.entries.filter(({ wanted }) => wanted?.role === 'master').length;
  const changes = moves.some(({ entry }) => entry.wanted?.role === 'master' || entry.recorded?.role === 'master');
  if (changes && draft.hasSteps && masters > 0 && masters % 2 === 0) {
    const bearable =
      masters === 2 ? 'the death of either stops the cluster' : `they survive no more deaths than ${masters - 1} do`;
    draft.warn(`${masters} masters are an even number: ${bearable}.`);
  }
}

function noteStrays({ strayNodes, strayMembers }: Roll, draft: Draft): void {
  for (const { name } of strayNodes) draft.warn(`The Node ${name} was not added by muster, and is left alone.`);
  for (const member of strayMembers.filter(({ name }) => !strayNodes.some((node) => node.name === name))) {
    draft.warn(
      `etcd's ${labelOf(member)} at ${peerAddresses(member).join(', ')} is an orphan, with no Node, and is left alone. ` +
        `To take it out, run: muster etcd remove-member ${member.id}`,
    );
  }
}

function noteFixedSettings({ desired, record, live }: Situation, draft: Draft): void {
  if (desired.images.length > 0) draft.warn('spec.image is recorded, but not installed: the hosts must be prepared.');
  if (!record.identity) return;
  const version = live.api?.version ?? record.identity.version;
  if (desired.kubernetesVersion !== undefined && desired.kubernetesVersion !== version) {
    const direction = minorOf(desired.kubernetesVersion) < minorOf(version) ? 'downgrade' : 'upgrade';
    draft.warn(
      `The Clusterfile says Kubernetes ${desired.kubernetesVersion}, but muster does not ${direction} this ${version} cluster.`,
    );
  }
  const settled = ({ kubeadm: { cluster, kubelet, kubeProxy } }: Situation['desired']): string =>
    JSON.stringify([{ ...cluster, kubernetesVersion: undefined }, kubelet, kubeProxy]);
  const endpointMoved = desired.controlPlaneEndpoint !== record.identity.endpoint;
  if (endpointMoved || (record.applied && settled(record.applied) !== settled(desired))) {
    draft.warn(
      'The cluster, kubelet and kube-proxy documents count only when a cluster is created. Their change is not rolled out.',
    );
  }
}
