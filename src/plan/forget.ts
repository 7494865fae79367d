import type { Plan } from '../model/step.js';
import { Draft } from './draft.js';
import { clusterProblems } from './guards.js';
import { callRoll } from './roll-call.js';
import type { Situation } from './situation.js';

/** Drops what is on record of a host that is out of the cluster. Its fence may have outlived the record. */
export function planForgetting(situation: Situation, host: string, liftFence: boolean): Plan {
  const draft = new Draft(situation);
  const roll = callRoll(situation);
  const entry = roll.entries.find(({ address, recorded }) => recorded && address === host);
  const fence = situation.live.api?.fences.find(({ name, address }) =>
    entry ? name === entry.name : [name, address].includes(host),
  );
  const subject = {
    host: entry?.address ?? fence?.address ?? host,
    name: entry?.name ?? fence?.name ?? host,
    reason: 'to be forgotten',
  };

  const isOut = entry?.recorded?.phase === 'tombstone' || !situation.record.identity;
  const problems = liftFence || (entry && !isOut) ? clusterProblems(situation, roll) : [];
  for (const problem of problems) draft.block(problem.host, problem);
  if (problems.length > 0) return draft.finish();
  // Its kubeadm may still be running.
  const isJoining = entry?.recorded?.phase === 'joining' && entry.presence === 'here';
  if (entry && (isJoining || (!isOut && (entry.member || entry.node)))) {
    const message = `${entry.name} is still in the cluster, and without its credentials it could never be wiped.`;
    draft.block(host, { code: 'still-a-member', message, next: `First run: muster node remove ${host}` });
    return draft.finish();
  }

  const lift = fence && liftFence ? draft.add({ kind: 'lift-fence', ...subject, detail: '' }) : undefined;
  if (entry) draft.add({ kind: 'forget', ...subject, detail: 'drop its credentials', pointOfNoReturn: true }, [lift]);
  if (entry) draft.warn(`muster can then no longer wipe ${subject.name}.`);
  if (lift) draft.warn(`If ${subject.name} ever boots its old disk, it joins the cluster again.`);
  if (fence && !lift)
    draft.warn(`Its name stays fenced until you run: muster node forget ${subject.name} --lift-fence`);
  return draft.finish();
}
