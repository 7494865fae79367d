import { applyClusterfile } from '../../commands/apply.js';
import type { CommandResult } from '../../commands/context.js';
import { findAddress } from '../../commands/resolve-host.js';
import { advice, muster, type Text } from '../../model/advice.js';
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

const RETRIES_OF_A_CREATION = 10;

export async function runApply(given: Invocation<ApplyCommandOptions>): Promise<Exit> {
  const [path] = given.args;
  const { saved, invocation } =
    path === undefined ? { saved: undefined, invocation: given } : await loadPlan(given, path);
  const { options } = invocation;
  let created: string | undefined;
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
    const isNew = await isBeingCreated(context);
    const result = await applyClusterfile(context, { ...options, forceRemove, checkPlan });
    const { name, identity } = context.session.store.record;
    if (isNew && identity && result.outcome === 'done') created = name;
    return result;
  };
  const exit = await changeCluster(invocation, command, {
    target: await clusterFromFile(invocation),
    savedPlan: saved?.id,
  });
  // In JSON, the last event is always the end of the run.
  if (created !== undefined && !invocation.terminal.json) invocation.terminal.say(howToConnect(created));
  if (unrecordedMaster === undefined || !(await wantsImport(invocation, unrecordedMaster))) return exit;

  const { runImport } = await import('./import.js');
  await runImport({
    ...invocation,
    options: { ...options, from: unrecordedMaster, output: options.file ?? DEFAULT_FILE },
  });
  return runApply(given);
}

/** Also true where the apply that began the cluster failed or was interrupted, and no run has succeeded since. */
async function isBeingCreated({ cluster, folder }: OpenCluster): Promise<boolean> {
  if (!cluster.record.identity) return true;
  const runs = await folder.readRuns(RETRIES_OF_A_CREATION);
  const sinceSuccess = runs.slice(runs.findLastIndex(({ outcome }) => outcome === 'done') + 1);
  return sinceSuccess.some(({ steps }) => steps.some(({ kind }) => kind === 'init'));
}

function howToConnect(cluster: string): Text {
  const file = `${cluster}.kubeconfig`;
  return advice`To use the cluster, run:\n  ${muster('kubeconfig', '-o', file)}\n  kubectl --kubeconfig ${file} get nodes`;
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
