import { applyClusterfile } from '../../commands/apply.js';
import type { CommandResult } from '../../commands/context.js';
import { findAddress } from '../../commands/resolve-host.js';
import { answered } from '../../model/observed.js';
import type { Plan } from '../../model/step.js';
import type { Survey } from '../../plan/build-input.js';
import { confirm } from '../../ui/prompt.js';
import type { Action, Invocation } from '../invocation.js';
import { subjectOfFile } from '../open/find-cluster.js';
import { changeCluster, type Workspace } from '../open/open-cluster.js';
import { loadPlan, requireFresh, requireSameFile } from '../open/saved-plan.js';
import { DEFAULT_FILE } from '../parse/options.js';

export const run: Action = async (given) => {
  const [path] = given.args;
  const { saved, invocation } =
    path === undefined ? { saved: undefined, invocation: given } : await loadPlan(given, path);
  let unrecorded: string | undefined;
  const command = async (workspace: Workspace): Promise<CommandResult> => {
    const { known, options } = workspace;
    if (saved) await requireSameFile(saved, known);
    // A host that a saved plan forces may have left the record by the time that a second run finishes the rest.
    const forceRemove = options.forceRemove?.filter((host) => !saved || findAddress(host, known) !== undefined);
    const checkPlan = (survey: Survey, plan: Plan): void => {
      if (saved) requireFresh(saved, survey, plan);
      unrecorded = findUnrecordedMaster(survey);
    };
    return applyClusterfile(workspace, { ...options, forceRemove, checkPlan });
  };
  const exit = await changeCluster(invocation, command, {
    subject: await subjectOfFile(invocation),
    savedPlan: saved?.id,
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

function findUnrecordedMaster({ record, live }: Survey): string | undefined {
  if (record.hosts.size > 0) return undefined;
  return [...live.hosts].find(([, seen]) => answered(seen) && seen.facts.apiServer)?.[0];
}
