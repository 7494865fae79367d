import { confirm } from '../../ui/prompt.js';
import { converge } from '../converge.js';
import type { Action, Invocation } from '../invocation.js';
import { DEFAULT_FILE } from '../options.js';
import { loadPlan, requireSameFile } from '../saved-plan.js';
import { subjectOfFile } from '../subject.js';
import { withWorkspace } from '../workspace.js';

export const run: Action = async (given) => {
  const [path] = given.args;
  const { saved, invocation } =
    path === undefined ? { saved: undefined, invocation: given } : await loadPlan(given, path);
  let unrecorded: string | undefined;
  const opening = { intent: 'change', savedPlan: saved?.id } as const;
  const exit = await withWorkspace(invocation, await subjectOfFile(invocation), opening, async (workspace) => {
    if (saved) await requireSameFile(saved, workspace.known);
    return converge(workspace, { saved, onUnrecorded: (master) => (unrecorded = master) });
  });
  if (unrecorded === undefined || !(await wantsImport(invocation, unrecorded))) return exit;

  const { options } = invocation;
  const { run: adopt } = await import('./import.js');
  await adopt({ ...invocation, options: { ...options, from: unrecorded, output: options.file ?? DEFAULT_FILE } });
  return run(given);
};

/** Without a terminal, the refusal has named the command. */
async function wantsImport({ terminal, options }: Invocation, master: string): Promise<boolean> {
  if (!terminal.canPrompt || options.yes || options.dryRun) return false;
  return confirm(
    terminal,
    `${master} is a master of a running cluster. Import that, which changes no host, and plan again?`,
  );
}
