import { DEFAULT_HOOK_TIMEOUT_MS, hooksFor } from '../../model/hook.js';
import { isInScope } from '../../model/plan-request.js';
import type { NodeRole } from '../../model/record.js';
import type { HookPoint } from '../../model/settings.js';
import type { StepTarget } from '../../model/step.js';
import { formatDuration } from '../../util/duration.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PlanBuilder } from '../builder.js';
import { type MatchedHost, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** The steps of the Clusterfile's `hooks`. Each method returns what the host's next step must follow. */
export class HookSteps {
  private readonly planned = new Map<string, Dependencies>();

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
  ) {}

  beforeJoin(role: NodeRole, target: StepTarget, after: Dependencies): Dependencies {
    return this.add('before-join', role, target, after);
  }

  afterJoin(role: NodeRole, target: StepTarget, after: Dependencies): Dependencies {
    return this.add('after-join', role, target, after);
  }

  /** For the hosts that joined in a run which did not get through their hooks. */
  finishEarlierJoins(staying: readonly WorkingHost[]): void {
    for (const entry of staying) {
      if (entry.recorded.hooksDue && entry.recorded.phase === 'joined' && isInScope(this.input.request, entry.address))
        this.afterJoin(entry.role, stepTarget(entry, 'has joined, but not finished its hooks'), []);
    }
  }

  /** A wipe that has begun shows that they have run. */
  beforeRemove({ role, recorded }: MatchedHost, target: StepTarget, after: Dependencies): Dependencies {
    return recorded?.phase === 'wiping' || recorded?.wipeBegun ? after : this.add('before-remove', role, target, after);
  }

  afterRemove({ role }: MatchedHost, target: StepTarget, after: Dependencies): Dependencies {
    return this.add('after-remove', role, target, after);
  }

  /** For a host that leaves without a wipe. */
  skipRemoval({ name, role }: MatchedHost, why: string): void {
    const points = (['before-remove', 'after-remove'] as const).filter(
      (on) => hooksFor(this.input.desired.settings, on, role).length > 0,
    );
    if (points.length > 0) this.builder.warn(`The ${formatList(points)} hooks of ${name} are skipped: ${why}.`);
  }

  /** A host gets each hook once in a plan, where it is first asked for. */
  private add(on: HookPoint, role: NodeRole, target: StepTarget, after: Dependencies): Dependencies {
    const key = `${on} ${target.host}`;
    const known = this.planned.get(key);
    if (known) return [after, known];
    const hooks = hooksFor(this.input.desired.settings, on, role);
    const last = hooks.reduce((before, { number, file, timeoutMs = DEFAULT_HOOK_TIMEOUT_MS }): Dependencies => {
      const detail = `${on}: ${file ?? `the command of hook ${number}`}, for ${formatDuration(timeoutMs)} at most`;
      return [this.builder.add({ kind: 'hook', on, hook: number, role, ...target, detail }, before)];
    }, after);
    if (hooks.length > 0) this.planned.set(key, last);
    return last;
  }
}
