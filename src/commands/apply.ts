import { parseClusterfile } from '../clusterfile/read/read.js';
import type { DesiredCluster } from '../model/desired.js';
import type { Variables } from '../model/image.js';
import { OperatorError } from '../model/problem.js';
import type { Plan } from '../model/step.js';
import { fieldsAfterApply, planApply } from '../plan/apply.js';
import type { GatheredInput } from '../plan/build-input.js';
import { nextLastApply } from '../session/last-apply.js';
import { saveIfChanged } from '../session/record-store.js';
import { confirmAndRun } from './confirm-and-run.js';
import type { CommandContext, CommandResult } from './context.js';
import { observeCluster } from './observe-cluster.js';
import { type ApplyFlags, applyRequest } from './request.js';

export interface ApplyOptions extends ApplyFlags {
  /** Applications that are to run again, though they are installed. */
  readonly rerun?: readonly string[];
  /** A change to the Clusterfile that is not on the disk yet. `applied` is the file with it, and `desired` this run's view. */
  readonly edit?: {
    readonly applied: DesiredCluster;
    readonly desired?: DesiredCluster;
    readonly write: () => Promise<void>;
  };
  /** Throws if the plan may not run, as when it is no longer the one that was saved. */
  readonly checkPlan?: (input: GatheredInput, plan: Plan) => void;
}

/** The plan that `plan` prints and `apply` runs. */
export async function planClusterfile(
  context: CommandContext,
  options: ApplyOptions,
): Promise<{ input: GatheredInput; plan: Plan }> {
  const { edit, rerun } = options;
  const request = { ...applyRequest(context.cluster, options), rerun };
  const input = await observeCluster(context, request, { desired: edit?.desired ?? edit?.applied });
  return { input, plan: planApply(input) };
}

/** Makes the cluster match the Clusterfile, which then is the one last applied. */
export async function applyClusterfile(context: CommandContext, options: ApplyOptions = {}): Promise<CommandResult> {
  const { cluster, session, author } = context;
  const { input, plan } = await planClusterfile(context, options);
  options.checkPlan?.(input, plan);

  const commit = async (): Promise<void> => {
    await options.edit?.write();
    const applied = options.edit?.applied ?? cluster.desired;
    const lastApply = nextLastApply(session.store.record, applied, {
      ...author,
      at: new Date(input.observed.at).toISOString(),
    });
    await saveIfChanged(session.store, {
      fields: { clusterfile: cluster.file, applied, lastApply, ...fieldsAfterApply(input) },
    });
  };
  return confirmAndRun(context, { input, plan, commit });
}

/** Applies the Clusterfile with a change, which is written to it once the operator has agreed. `env` is for this run only. */
export async function editAndApply(
  context: CommandContext,
  change: (text: string, path: string) => string,
  { env, rerun }: { readonly env?: Variables; readonly rerun?: readonly string[] } = {},
): Promise<CommandResult> {
  const { cluster, files } = context;
  const { file } = cluster;
  if (file === undefined) {
    const next = 'Name a Clusterfile that can be edited with -f.';
    throw new OperatorError({ code: 'no-clusterfile', message: cluster.warnings.join('\n'), next });
  }
  const before = await files.read(file);
  const after = change(before, file);
  const applied = await context.fillSecrets(parseClusterfile(after, file).cluster);
  const hosts = applied.hosts.map((host) => ({ ...host, env: { ...host.env, ...env } }));
  const desired = { ...applied, hosts, env: { ...applied.env, ...env } };
  const write = (): Promise<void> => (after === before ? Promise.resolve() : files.write(file, after));
  return applyClusterfile(context, { edit: { applied, desired, write }, rerun });
}
