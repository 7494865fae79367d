import { advice, muster } from '../../model/advice.js';
import { type Member, type ObservedNode, peerAddresses } from '../../model/observed.js';
import type { Plan } from '../../model/step.js';
import { matchHosts } from '../inventory/match-hosts.js';
import { ProjectedEtcd } from '../membership/etcd-members.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { describeMember } from '../safety/quorum.js';

/** Takes members out of etcd, under the quorum rule, and touches no host. */
export function planMemberRemoval(input: PlanInput, members: readonly Member[]): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) => {
    const etcd = new ProjectedEtcd(builder, input);
    for (const member of members) {
      const owner = inventory.entries.find((entry) => entry.member === member);
      const host = owner?.address ?? peerAddresses(member)[0] ?? member.id;
      const node = owner ? owner.node : inventory.unmanagedNodes.find((each) => runsMember(each, member));
      const inService = node !== undefined && member.healthy && !member.learner;
      const message = `${describeMember(member)} is a working master. Without its member, its API server would stop.`;
      const next = owner
        ? advice`Run: ${muster('node remove', host)}`
        : 'muster did not add it. First drain it and delete its Node with kubectl.';
      const refusal =
        etcd.checkRemoval(member) ?? (inService ? { code: 'member-in-service', message, next } : undefined);
      if (refusal) builder.block(host, refusal);
      else etcd.remove(member, { host, name: describeMember(member), reason: 'etcd member, to be removed' }, [], true);
    }
  });
}

function runsMember({ name, addresses }: ObservedNode, member: Member): boolean {
  return name === member.name || peerAddresses(member).some((address) => addresses.includes(address));
}

/** The Node and the etcd member of this name or address that muster did not add. */
export function findUnmanaged(input: PlanInput, host: string): { node?: ObservedNode; member?: Member } {
  const { unmanagedNodes, unmanagedMembers } = matchHosts(input);
  return {
    node: unmanagedNodes.find(({ name, addresses }) => [name, ...addresses].includes(host)),
    member: unmanagedMembers.find((member) => [member.name, ...peerAddresses(member)].includes(host)),
  };
}
