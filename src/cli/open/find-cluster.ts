import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ClusterfileInputs } from '../../clusterfile/read/inputs.js';
import { readClusterfile } from '../../clusterfile/read/read.js';
import type { LoadedCluster } from '../../commands/context.js';
import { advice, muster } from '../../model/advice.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { ClusterFolder, recordedClusters } from '../../state/folder.js';
import { emptyRecord } from '../../state/store.js';
import { shellQuote } from '../../util/shell-quote.js';
import { formatList } from '../../util/words.js';
import type { Invocation } from '../command.js';
import { type ClusterOptions, DEFAULT_FILE, type FileOptions } from '../parse/shared-flags.js';

/** The cluster that a command is about. */
export interface ClusterRef {
  readonly folder: ClusterFolder;
  /** A command that changes the cluster calls this under the lock. */
  load(): Promise<LoadedCluster>;
  /** There is no record here, so the cluster itself must have one. */
  readonly mustExist?: boolean;
}

/** For `plan` and `apply`: the cluster that the Clusterfile names, which need not exist yet. */
export async function clusterFromFile(invocation: Invocation<FileOptions>): Promise<ClusterRef> {
  const path = invocation.options.file ?? DEFAULT_FILE;
  const { cluster: desired, warnings } = await readClusterfile(path, inputsOf(invocation.options));
  const folder = new ClusterFolder(invocation.home, desired.name);
  await suggestDefaults(invocation, desired.name, path);
  const load = async (): Promise<LoadedCluster> => {
    const record = (await folder.readRecord()) ?? emptyRecord(desired.name);
    return { record, desired, file: resolve(path), warnings };
  };
  return { folder, load };
}

/** For the other commands: a cluster on record. Its Clusterfile gives the logins, and the record does without it. */
export async function clusterFromRecord(invocation: Invocation<ClusterOptions>): Promise<ClusterRef> {
  if (await isOnlyInFile(invocation)) return { ...(await clusterFromFile(invocation)), mustExist: true };
  const folder = await findFolder(invocation);
  const load = async (): Promise<LoadedCluster> => {
    const record = await folder.readRecord();
    if (!record) throw noCluster(`No cluster ${folder.name} is on record.`);
    const path = invocation.options.file ?? record.clusterfile ?? DEFAULT_FILE;
    await suggestDefaults(invocation, folder.name, path);
    try {
      const { cluster } = await readClusterfile(path);
      if (cluster.name !== folder.name) throw new Error(`it now describes the cluster ${cluster.name}`);
      return { record, desired: cluster, file: resolve(path), warnings: [] };
    } catch (error) {
      if (!record.applied) throw error;
      const why = existsSync(path) ? messageOf(error).split('\n', 1)[0] : `${path} is not there`;
      return { record, desired: record.applied, warnings: [`Going by the Clusterfile as it was last applied: ${why}`] };
    }
  };
  return { folder, load };
}

/** A teammate may have the Clusterfile and no state. */
async function isOnlyInFile({ options, home }: Invocation<ClusterOptions>): Promise<boolean> {
  const names = await recordedClusters(home);
  const mayBeMeant =
    options.file !== undefined ||
    (options.cluster === undefined ? names.length === 0 : !names.includes(options.cluster));
  const path = options.file ?? DEFAULT_FILE;
  if (!mayBeMeant || !existsSync(path)) return false;
  const { name } = (await readClusterfile(path)).cluster;
  return !names.includes(name) && (options.cluster ?? name) === name;
}

export function inputsOf({ values, set, env, configFile: configFiles }: FileOptions): ClusterfileInputs {
  return { values, set, env, configFiles };
}

export async function findFolder({ options, home }: Invocation<ClusterOptions>): Promise<ClusterFolder> {
  const names = await recordedClusters(home);
  const ofFile = options.file === undefined ? undefined : (await readClusterfile(options.file)).cluster.name;
  const name = options.cluster ?? ofFile ?? (names.length === 1 ? names[0] : undefined);
  if (name !== undefined && names.includes(name) && (ofFile ?? name) === name) return new ClusterFolder(home, name);

  if (names.length === 0) throw noCluster(`No cluster is on record in ${home.path}.`);
  const next = `Name one with -c. On record: ${formatList(names, 20)}.`;
  if (name === undefined)
    throw new OperatorError({ code: 'which-cluster', message: 'Several clusters are on record.', next });
  const message = names.includes(name)
    ? `${options.file} describes ${ofFile}, not ${name}.`
    : `No cluster ${name} is on record.`;
  throw new OperatorError({ code: 'no-cluster', message, next });
}

export function noCluster(message: string): OperatorError {
  const next = advice`Create one with: ${muster('apply')}\nIf its state is in another folder, set MUSTER_HOME.`;
  return new OperatorError({ code: 'no-cluster', message, next });
}

/** So that every command that we suggest can be pasted as it stands. */
async function suggestDefaults({ terminal, home }: Invocation, name: string, file: string): Promise<void> {
  const isOnly = (await recordedClusters(home)).every((other) => other === name);
  const isDefault = resolve(file) === resolve(DEFAULT_FILE);
  terminal.defaults = {
    cluster: isOnly ? undefined : name,
    file: isDefault ? undefined : /^[\w./-]+$/.test(file) ? file : shellQuote(file),
  };
}
