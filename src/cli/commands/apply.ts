import { applyClusterfile } from '../../commands/apply.js';
import type { CommandResult } from '../../commands/context.js';
import { findAddress } from '../../commands/resolve-host.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Plan } from '../../model/step.js';
import type { GatheredInput } from '../../plan/build-input.js';
import { confirm } from '../../ui/prompt.js';
import type { CommandHandler, Invocation } from '../invocation.js';
import { clusterFromFile } from '../open/find-cluster.js';
import { changeCluster, type OpenCluster } from '../open/open-cluster.js';
import { loadPlan, requireFresh, requireSameFile } from '../open/saved-plan.js';
import { DEFAULT_FILE } from '../parse/options.js';

export const run: CommandHandler = async (given) => {
  const [path] = given.args;
  const { saved, invocation } =
    path === undefined ? { saved: undefined, invocation: given } : await loadPlan(given, path);
  let unrecorded: string | undefined;
  const command = async (context: OpenCluster): Promise<CommandResult> => {
    const { cluster, options } = context;
    if (saved) await requireSameFile(saved, cluster);
    // A host that a saved plan forces may have left the record by the time that a second run finishes the rest.
    const forceRemove = options.forceRemove?.filter((host) => !saved || findAddress(host, cluster) !== undefined);
    const checkPlan = (input: GatheredInput, plan: Plan): void => {
      if (saved) requireFresh(saved, input, plan);
      unrecorded = findUnrecordedMaster(input);
    };
    return applyClusterfile(context, { ...options, forceRemove, checkPlan });
  };
  const exit = await changeCluster(invocation, command, {
    subject: await clusterFromFile(invocation),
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

function findUnrecordedMaster({ record, observed }: GatheredInput): string | undefined {
  if (record.hosts.size > 0) return undefined;
  return [...observed.hosts].find(([, seen]) => isLoggedIn(seen) && seen.facts.apiServer)?.[0];
}
