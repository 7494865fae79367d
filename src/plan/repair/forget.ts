import { advice, muster } from '../../model/advice.js';
import type { Plan } from '../../model/step.js';
import type { PlanInput } from '../plan-input.js';
import { CLUSTER_GUARDS, FILE_GUARDS, guardedPlan } from '../safety/gate.js';

/** Drops what is on record of a host that is out of the cluster. Its fence may have outlived the record. */
export function planForgetting(input: PlanInput, host: string, liftFence: boolean): Plan {
  const { record } = input;
  const isOut = !record.identity || (record.hosts.get(host)?.phase ?? 'tombstone') === 'tombstone';
  // Dropping the record of a host that is out needs nothing of the cluster.
  const skips = isOut && !liftFence ? [...FILE_GUARDS, ...CLUSTER_GUARDS] : FILE_GUARDS;
  return guardedPlan(input, { skips }, (builder, inventory) => {
    const entry = inventory.entries.find(({ address, recorded }) => recorded && address === host);
    const fence = input.observed.api?.fences.find(({ name, address }) =>
      entry ? name === entry.name : [name, address].includes(host),
    );
    const target = {
      host: entry?.address ?? fence?.address ?? host,
      name: entry?.name ?? fence?.name ?? host,
      reason: 'to be forgotten',
    };

    // Its kubeadm may still be running.
    const isJoining = entry?.recorded?.phase === 'joining' && entry.access === 'logged-in';
    if (entry && (isJoining || (!isOut && (entry.member || entry.node)))) {
      const message = `${entry.name} is still in the cluster, and without its credentials it could never be wiped.`;
      builder.block(host, { code: 'still-a-member', message, next: advice`First run: ${muster('node remove', host)}` });
      return;
    }

    const lift = fence && liftFence ? builder.add({ kind: 'lift-fence', ...target, detail: '' }) : undefined;
    if (entry)
      builder.add({ kind: 'forget', ...target, detail: 'drop its credentials', pointOfNoReturn: true }, [lift]);
    if (entry) builder.warn(`muster can then no longer wipe ${target.name}.`);
    if (lift) builder.warn(`If ${target.name} ever boots its old disk, it joins the cluster again.`);
    if (fence && !lift)
      builder.warn(advice`Its name stays fenced until you run: ${muster('node forget', target.name, '--lift-fence')}`);
  });
}
