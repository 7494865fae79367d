import { createHash, randomBytes } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { withAndWithoutBom } from '../../clusterfile/encoding.js';
import { readClusterfileText } from '../../clusterfile/read/read.js';
import type { LoadedCluster } from '../../commands/context.js';
import { advice, muster } from '../../model/advice.js';
import type { DesiredCluster } from '../../model/desired.js';
import { OperatorError, Refusal } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import type { GatheredInput } from '../../plan/build-input.js';
import { fingerprintOf, whyStale } from '../../plan/safety/saved-plan.js';
import { readSavedPlan, type SavedPlan, writeSavedPlan } from '../../state/saved-plan.js';
import type { Invocation } from '../command.js';
import { cannotWrite } from '../interact/write-error.js';
import type { ApplyCommandOptions } from '../parse/shared-flags.js';

/** The flags that shape a plan. `--set` and `--env` do too, but may hold secrets, and so are given again. */
const PLAN_FLAGS = [
  'forceRemove',
  'allowMassRemoval',
  'rejoin',
  'upToDate',
  'acceptNewHostKey',
  'deleteLocalData',
  'ignoreBudgets',
] as const satisfies (keyof ApplyCommandOptions)[];

export async function savePlan(
  options: ApplyCommandOptions,
  cluster: LoadedCluster,
  input: GatheredInput,
  plan: Plan,
  path: string,
): Promise<void> {
  const target = await realpath(path).catch(() => undefined);
  if (cluster.file !== undefined && target === (await realpath(cluster.file).catch(() => cluster.file))) {
    const message = `${path} is the Clusterfile, which the plan would replace.`;
    throw new OperatorError({ code: 'bad-input', message, next: 'Name another place with --out.' });
  }
  const id = randomBytes(16).toString('hex');
  const files = {
    values: options.values?.map((each) => resolve(each)),
    configFile: options.configFile?.map((each) => resolve(each)),
  };
  const planFlags = Object.fromEntries(PLAN_FLAGS.map((key) => [key, options[key]]));
  const flags = { ...planFlags, ...files, waitForReplacements: options.waitForReplacements };
  const clusterfile = {
    path: cluster.file ?? '',
    digest: digestOf(id, await readClusterfileText(cluster.file ?? ''), cluster.desired),
  };
  await writeSavedPlan(path, { id, clusterfile, flags, premises: fingerprintOf(input), plan }).catch(
    cannotWrite(path, '--out'),
  );
}

/** The invocation that the plan was made with. `-f` may say where its Clusterfile is now. */
export async function loadPlan(
  invocation: Invocation<ApplyCommandOptions>,
  path: string,
): Promise<{ saved: SavedPlan; invocation: Invocation<ApplyCommandOptions> }> {
  const saved = await readSavedPlan(path);
  const { options } = invocation;
  if (PLAN_FLAGS.some((key) => options[key] !== undefined) || options.waitForReplacements === false) {
    const message = 'A saved plan runs as it was made, so it takes no flag that would change it.';
    throw new OperatorError({ code: 'bad-input', message, next: 'Give the flag to plan, and save the plan again.' });
  }
  const paths = {
    file: options.file ?? saved.clusterfile.path,
    values: options.values ?? saved.flags.values,
    configFile: options.configFile ?? saved.flags.configFile,
  };
  return { saved, invocation: { ...invocation, options: { ...options, ...saved.flags, ...paths } } };
}

export async function requireSameFile(saved: SavedPlan, cluster: LoadedCluster): Promise<void> {
  const forms = withAndWithoutBom(await readClusterfileText(cluster.file ?? ''));
  if (!forms.some((text) => digestOf(saved.id, text, cluster.desired) === saved.clusterfile.digest))
    throw stale(`${cluster.file}, or a value for it, has changed`);
}

export function requireFresh(saved: SavedPlan, input: GatheredInput, fresh: Plan): void {
  const why = whyStale(saved, input, fresh);
  if (why !== undefined) throw stale(why);
}

function stale(why: string): Refusal {
  const message = `The saved plan is stale: ${why}. Nothing was changed.`;
  return new Refusal({
    code: 'stale-plan',
    message,
    next: advice`Make a new one with: ${muster('plan', '--out', 'FILE')}`,
  });
}

/** Covers the text and what it renders to. Logins are left out, because their secrets may be rotated outside the file. */
function digestOf(salt: string, text: string, desired: DesiredCluster): string {
  const rendered = { ...desired, hosts: desired.hosts.map(({ login, ...host }) => host) };
  return createHash('sha256')
    .update(JSON.stringify([salt, text, rendered]))
    .digest('hex');
}
