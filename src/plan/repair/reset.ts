import { advice, muster } from '../../model/advice.js';
import type { Plan } from '../../model/step.js';
import type { Dependencies } from '../builder.js';
import { describeAccess } from '../inventory/explain.js';
import { hasNothingToWipe, nothingToWipe } from '../inventory/host-state.js';
import { stepTarget } from '../inventory/match-hosts.js';
import { HookSteps } from '../membership/hooks.js';
import { describeLogin } from '../membership/remove.js';
import type { PlanInput } from '../plan-input.js';
import { checkNotClone } from '../safety/clones.js';
import { API_GUARDS, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { planWipe } from '../safety/wipe-scope.js';

/** Wipes every recorded host. It needs neither the API nor quorum, and what it cannot wipe stays as a tombstone. */
export function planReset(input: PlanInput): Plan {
  return guardedPlan(
    input,
    { skips: [...FILE_GUARDS, 'unfinished-recovery', 'unfinished-restore', ...API_GUARDS] },
    (builder, inventory) => {
      const entries = inventory.entries.filter(({ recorded }) => recorded);
      const [first] = entries;
      if (!first) return;
      const whole = { host: first.address, name: input.record.name, reason: 'the whole cluster' };
      const dissolve =
        input.record.identity &&
        builder.add({ kind: 'dissolve', ...whole, detail: 'record that it has ended', pointOfNoReturn: true });
      if (dissolve) builder.warn('The API and every workload stop, and etcd is deleted. This cannot be undone.');

      const hooks = new HookSteps(builder, input);
      for (const entry of entries) {
        const { address: host, name, access } = entry;
        const target = stepTarget(entry, 'reset');
        if (access !== 'logged-in') {
          hooks.skipRemoval(entry, 'it is not wiped now');
          builder.block(host, {
            code: access === 'dead' ? 'unreachable' : 'not-wiped',
            message: `${name} stays unwiped, with its credentials on record: ${describeAccess(entry)}.`,
            next: advice`When it answers, run: ${muster('node cleanup', host)}\nIf it is gone for good, run: ${muster('node forget', host)}`,
          });
          continue;
        }
        const clone = entry.recorded && checkNotClone(entry.recorded, entry.facts, input.record);
        if (clone) {
          builder.block(host, clone);
          continue;
        }
        let wiped: Dependencies = [dissolve];
        if (hasNothingToWipe(entry)) {
          builder.warn(nothingToWipe(entry));
          hooks.skipRemoval(entry, 'it has no trace of this cluster');
        } else {
          const wipe = { kind: 'ssh-cleanup', ...planWipe(entry), ...target, detail: describeLogin(entry) } as const;
          wiped = hooks.afterRemove(entry, target, [builder.add(wipe, hooks.beforeRemove(entry, target, wiped))]);
        }
        builder.add({ kind: 'forget', ...target, detail: 'drop its credentials' }, wiped);
      }
    },
  );
}
