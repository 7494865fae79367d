import type { Loss } from '../../model/loss.js';
import { majorityOf } from '../../model/majority.js';
import type { ObservedApi } from '../../model/observed.js';
import { isEvictable, type OwnerRef, type Pod } from '../../model/workload.js';
import { parseEndpoint } from '../../util/address.js';
import { groupBy } from '../../util/group.js';
import { isMaster, matchHosts } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { answersRequests } from '../safety/working-masters.js';
import { listOnlyOn } from '../software/registry-contents.js';
import { impactsOf } from '../workloads/drain-impact.js';

/** It needs the workloads, and which API servers are ready. */
export function assessLoss(input: PlanInput, api: ObservedApi, addresses: readonly string[]): Loss {
  const { record, observed } = input;
  const { entries } = matchHosts(input);
  const lost = entries.filter(({ address }) => addresses.includes(address));
  const { pods, ...rest } = api.workloads ?? { pods: [], budgets: [], volumes: [], attachments: [] };
  const nodes = lost.flatMap(({ node }) => node ?? []);
  const impacts = [...impactsOf(nodes, api.nodes, [], { pods, ...rest }).values()];

  const voters = observed.etcd?.members.filter(({ learner }) => !learner);
  const healthy = voters?.filter((voter) => voter.healthy && !lost.some(({ member }) => member === voter)).length ?? 0;
  const etcd = voters && { quorum: healthy >= majorityOf(voters.length), healthy, voters: voters.length };
  const servers = entries.filter(
    (entry) => isMaster(entry) && !lost.includes(entry) && answersRequests(entry, observed),
  );
  const endpoint = parseEndpoint(record.identity?.endpoint ?? '')?.address;
  const why = [
    etcd?.quorum === false && 'etcd would have no quorum',
    servers.length === 0 && 'no API server would be left',
    lost.some(({ address, name, recorded }) => [address, name, recorded?.nodeAddress].includes(endpoint ?? '')) &&
      `${endpoint} is the cluster's endpoint`,
  ].find((each) => each !== false);

  const names = new Set(nodes.map(({ name }) => name));
  const byOwner = groupBy(
    pods.filter((pod) => pod.ready && pod.owner && isEvictable(pod)),
    (pod) => JSON.stringify(workloadOf(pod)),
  );
  const down = [...byOwner.values()].filter((own) => own.every(({ node = '' }) => names.has(node)));
  const kept = entries.filter((entry) => !lost.includes(entry));
  return {
    cluster: record.name,
    hosts: lost.map(({ address, name }) => ({ address, name })),
    etcd,
    api: { holds: why === undefined, servers: servers.map(({ name }) => name), why },
    down: down.flatMap(([pod]) => (pod && workloadOf(pod)) ?? []),
    moving: impacts.flatMap(({ moving }) => moving),
    unmanaged: impacts.flatMap(({ unmanaged }) => unmanaged),
    unplaceable: impacts.flatMap(({ unplaceable }) => unplaceable),
    localData: impacts.flatMap(({ localData }) => localData),
    registry: record.registry && {
      stops: addresses.includes(record.registry.address),
      lostImages: listOnlyOn(lost, kept, input),
    },
  };
}

/** A Deployment's pods belong to a ReplicaSet, which has its name and the hash of their template. */
function workloadOf({ owner, labels }: Pod): OwnerRef | undefined {
  const suffix = `-${labels['pod-template-hash']}`;
  if (owner?.kind !== 'ReplicaSet' || !owner.name.endsWith(suffix)) return owner;
  return { ...owner, kind: 'Deployment', name: owner.name.slice(0, -suffix.length) };
}
