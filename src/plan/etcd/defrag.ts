import { alarmedMembers } from '../../model/observed.js';
import type { Plan } from '../../model/step.js';
import { sortBy } from '../../util/group.js';
import { formatBytes } from '../../util/words.js';
import { stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { describeMember } from '../safety/quorum.js';

/** Compacts etcd, gives each member's free space back to its disk, and clears the alarm NOSPACE. */
export function planDefrag(input: PlanInput): Plan {
  // An API server that restarts while etcd is full never gets ready, and this needs only etcd.
  const withoutApi = input.observed.etcd?.quorum ? (['control-plane'] as const) : [];
  // A restore cannot finish on a full etcd.
  const isFull = alarmedMembers(input.observed.etcd, 'NOSPACE').length > 0;
  const unfinished = isFull ? (['unfinished-restore', 'unfinished-recovery'] as const) : [];
  return guardedPlan(
    input,
    { skips: [...FILE_GUARDS, 'etcd-full', ...withoutApi, ...unfinished] },
    (builder, { entries, unmanagedMembers }) => {
      const { record } = input;
      const masters = entries.flatMap((entry) => (entry.member ? [{ entry, member: entry.member }] : []));
      const [first] = masters;
      if (!first) {
        const message = record.identity ? "This cluster's etcd is external." : `${record.name} has not been created.`;
        return builder.blockCluster(entries[0]?.address ?? '', {
          code: 'no-etcd',
          message,
          next: 'Nothing was changed.',
        });
      }
      for (const member of unmanagedMembers)
        builder.warn(`${describeMember(member)} was not added by muster, and is left out.`);
      for (const { entry } of masters.filter(({ member }) => !member.healthy))
        builder.warn(`${entry.name} is left out, because its etcd is down. Run this again when it is back.`);

      const whole = { host: first.entry.address, name: record.name, reason: 'etcd' };
      let last = builder.add({
        kind: 'etcd-compact',
        ...whole,
        detail: 'drop the history before the current revision',
      });
      // A member serves nothing while it is defragmented. With the leader last, there is at most one election.
      for (const { entry, member } of sortBy(
        masters.filter(({ member }) => member.healthy),
        ({ member }) => Number(member.leader),
      )) {
        const target = stepTarget(entry, member.leader ? 'the leader of etcd' : 'a follower in etcd');
        const detail = member.store ? `${formatBytes(member.store.bytes)} now` : '';
        last = builder.add({ kind: 'etcd-defrag', memberId: member.id, ...target, detail }, [last]);
      }
      if (isFull)
        builder.add({ kind: 'etcd-clear-alarm', ...whole, detail: 'NOSPACE, once every member is under its quota' }, [
          last,
        ]);
    },
  );
}
