import { type LiveNode, type Member, peerAddresses } from '../../model/observed.js';
import type { Plan } from '../../model/step.js';
import { callRoll } from '../inventory/match-hosts.js';
import { Membership } from '../membership/etcd-members.js';
import type { Situation } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { labelOf } from '../safety/quorum.js';

/** Takes members out of etcd, under the quorum rule, and touches no host. */
export function planMemberRemoval(situation: Situation, members: readonly Member[]): Plan {
  return guardedPlan(situation, { skips: FILE_GUARDS }, (draft, roll) => {
    const membership = new Membership(draft, situation);
    for (const member of members) {
      const owner = roll.entries.find((entry) => entry.member === member);
      const host = owner?.address ?? peerAddresses(member)[0] ?? member.id;
      const node = owner ? owner.node : roll.strayNodes.find((each) => runsMember(each, member));
      const inService = node !== undefined && member.healthy && !member.learner;
      const message = `${labelOf(member)} is a working master. Without its member, its API server would stop.`;
      const next = owner
        ? `Run: muster node remove ${host}`
        : 'muster did not add it. First drain it and delete its Node with kubectl.';
      const refusal =
        membership.checkRemoval(member) ?? (inService ? { code: 'member-in-service', message, next } : undefined);
      if (refusal) draft.block(host, refusal);
      else membership.remove(member, { host, name: labelOf(member), reason: 'etcd member, to be removed' }, [], true);
    }
  });
}

function runsMember({ name, addresses }: LiveNode, member: Member): boolean {
  return name === member.name || peerAddresses(member).some((address) => addresses.includes(address));
}

/** The Node and the etcd member of this name or address that muster did not add. */
export function findUnmanaged(situation: Situation, host: string): { node?: LiveNode; member?: Member } {
  const { strayNodes, strayMembers } = callRoll(situation);
  return {
    node: strayNodes.find(({ name, addresses }) => [name, ...addresses].includes(host)),
    member: strayMembers.find((member) => [member.name, ...peerAddresses(member)].includes(host)),
  };
}
