import { DEFAULT_HOOK_TIMEOUT_MS, hooksFor } from '../../model/hook.js';
import type { HookPoint } from '../../model/settings.js';
import type { StepOf } from '../../model/step.js';
import type { StepContext } from '../step-context.js';
import { runUserScript } from '../user-script.js';

const AFTER_FAILURE: Readonly<Record<HookPoint, string>> = {
  'before-join': 'has not joined',
  'after-join': 'has joined',
  'before-remove': 'is not wiped',
  'after-remove': 'is wiped, and stays on record until the hook has run',
};

export async function runHook({ on, hook: number, role, name }: StepOf<'hook'>, context: StepContext): Promise<void> {
  const hooks = hooksFor(context.session.desired.settings, on, role);
  const hook = hooks.find((each) => each.number === number);
  if (!hook) throw new Error(`The Clusterfile has no ${on} hook ${number}.`);
  const next = `${name} ${AFTER_FAILURE[on]}. Fix the hook or take it out of Settings, and run the same command again.`;
  await runUserScript(
    {
      what: `the ${on} hook ${hook.file ?? number}`,
      text: hook.script,
      timeoutMs: hook.timeoutMs ?? DEFAULT_HOOK_TIMEOUT_MS,
      role,
      env: { MUSTER_HOOK: on },
      onFailure: { code: 'hook-failed', next },
    },
    context,
  );
  if (on === 'after-join' && hook === hooks.at(-1)) await context.update({ hooksDue: undefined });
}
