import type { Plan } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import { evidenceOf } from '../inventory/explain.js';
import { hasNothingToWipe, nothingToWipe } from '../membership/decide-host.js';
import { describeLogin } from '../membership/remove.js';
import type { Situation } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkNotClone, planWipe } from '../safety/wipe-scope.js';

/** Wipes every recorded host. It needs neither the API nor quorum, and what it cannot wipe stays as a tombstone. */
export function planReset(situation: Situation): Plan {
  return guardedPlan(
    situation,
    { skips: [...FILE_GUARDS, 'unfinished-recovery', 'unfinished-restore', 'control-plane'] },
    (draft, roll) => {
      const entries = roll.entries.filter(({ recorded }) => recorded);
      const [first] = entries;
      if (!first) return;
      const whole = { host: first.address, name: situation.record.name, reason: 'the whole cluster' };
      const dissolve =
        situation.record.identity &&
        draft.add({ kind: 'dissolve', ...whole, detail: 'record that it has ended', pointOfNoReturn: true });
      if (dissolve) draft.warn('The API and every workload stop, and etcd is deleted. This cannot be undone.');

      for (const entry of entries) {
        const { address: host, name, presence } = entry;
        const subject = { host, name, reason: `${roleWord(entry.recorded?.role ?? '')}, reset` };
        if (presence !== 'here') {
          draft.block(host, {
            code: presence === 'dead' ? 'unreachable' : 'not-wiped',
            message: `${name} stays unwiped, with its credentials on record: ${evidenceOf(entry)}.`,
            next: `When it answers, run: muster node cleanup ${host}\nIf it is gone for good, run: muster node forget ${host}`,
          });
          continue;
        }
        const clone = entry.recorded && checkNotClone(entry.recorded, entry.facts, situation.record);
        if (clone) {
          draft.block(host, clone);
          continue;
        }
        const hasTraces = !hasNothingToWipe(entry);
        if (!hasTraces) draft.warn(nothingToWipe(entry));
        const wipe = hasTraces
          ? draft.add({ kind: 'ssh-cleanup', ...planWipe(entry), ...subject, detail: describeLogin(entry) }, [dissolve])
          : dissolve;
        draft.add({ kind: 'forget', ...subject, detail: 'drop its credentials' }, [wipe]);
      }
    },
  );
}
