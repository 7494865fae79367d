import { applyClusterfile } from '../../commands/apply.js';
import type { CommandResult } from '../../commands/context.js';
import { findAddress } from '../../commands/resolve-host.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Plan } from '../../model/step.js';
import type { GatheredInput } from '../../plan/build-input.js';
import { confirm } from '../../ui/prompt.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import { clusterFromFile } from '../open/find-cluster.js';
import type { OpenCluster } from '../open/open-cluster.js';
import { loadPlan, requireFresh, requireSameFile } from '../open/saved-plan.js';
import { changeCluster } from '../open/with-cluster.js';
import { type ApplyCommandOptions, type ConsentOptions, DEFAULT_FILE } from '../parse/shared-flags.js';

export async function runApply(given: Invocation<ApplyCommandOptions>): Promise<Exit> {
  const [path] = given.args;
  const { saved, invocation } =
    path === undefined ? { saved: undefined, invocation: given } : await loadPlan(given, path);
  const { options } = invocation;
  let unrecordedMaster: string | undefined;
  const command = async (context: OpenCluster): Promise<CommandResult> => {
    const { cluster } = context;
    if (saved) await requireSameFile(saved, cluster);
    // A host that a saved plan forces may have left the record by the time that a second run finishes the rest.
    const forceRemove = options.forceRemove?.filter((host) => !saved || findAddress(host, cluster) !== undefined);
    const checkPlan = (input: GatheredInput, plan: Plan): void => {
      if (saved) requireFresh(saved, input, plan);
      unrecordedMaster = findUnrecordedMaster(input);
    };
    return applyClusterfile(context, { ...options, forceRemove, checkPlan });
  };
  const exit = await changeCluster(invocation, command, {
    target: await clusterFromFile(invocation),
    savedPlan: saved?.id,
  });
  if (unrecordedMaster === undefined || !(await wantsImport(invocation, unrecordedMaster))) return exit;

  const { runImport } = await import('./import.js');
  await runImport({
    ...invocation,
    options: { ...options, from: unrecordedMaster, output: options.file ?? DEFAULT_FILE },
  });
  return runApply(given);
}

/** Without a terminal nothing is asked: the refusal already advises `muster import`. */
async function wantsImport({ terminal, options }: Invocation<ConsentOptions>, master: string): Promise<boolean> {
  if (!terminal.canPrompt || options.yes || options.dryRun) return false;
  return confirm(
    terminal,
    `${master} is a master of a running cluster. Import that, which changes no host, and plan again?`,
  );
}

function findUnrecordedMaster({ record, observed }: GatheredInput): string | undefined {
  if (record.hosts.size > 0) return undefined;
  return [...observed.hosts].find(([, probe]) => isLoggedIn(probe) && probe.facts.apiServer)?.[0];
}
