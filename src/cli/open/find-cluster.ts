import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { ClusterfileInputs } from '../../clusterfile/read/inputs.js';
import { readClusterfile } from '../../clusterfile/read/read.js';
import type { LoadedCluster } from '../../commands/context.js';
import { advice, muster } from '../../model/advice.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import type { ClusterRecord } from '../../model/record.js';
import { ClusterFolder, recordedClusters } from '../../state/folder.js';
import { emptyRecord } from '../../state/store.js';
import { formatList } from '../../util/words.js';
import type { Invocation } from '../command.js';
import { type ClusterOptions, DEFAULT_FILE, type FileOptions, type SshOptions } from '../parse/shared-flags.js';
import { setAdviceFlags } from './advice-flags.js';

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
  const { cluster: desired, warnings } = await readClusterfile(path, clusterfileInputs(invocation.options));
  const folder = new ClusterFolder(invocation.home, desired.name);
  const load = async (): Promise<LoadedCluster> => {
    const record = (await folder.readRecord()) ?? emptyRecord(desired.name);
    await setAdviceFlags(invocation, { name: desired.name, file: path, recordedFile: record.clusterfile });
    return { record, desired, file: resolve(path), warnings };
  };
  return { folder, load };
}

/** For the other commands: a cluster on record. If its Clusterfile cannot be read, the one last applied is used. */
export async function clusterFromRecord(invocation: Invocation<ClusterOptions>): Promise<ClusterRef> {
  if (await isOnlyInFile(invocation)) return { ...(await clusterFromFile(invocation)), mustExist: true };
  const folder = await findFolder(invocation);
  const load = async (): Promise<LoadedCluster> => {
    const { record, path } = await loadRecord(invocation, folder);
    try {
      const { cluster } = await readClusterfile(path);
      if (cluster.name !== folder.name) throw new Error(`it now describes the cluster ${cluster.name}`);
      return { record, desired: cluster, file: resolve(path), warnings: [] };
    } catch (error) {
      if (!record.applied) throw error;
      const why = existsSync(path) ? messageOf(error).split('\n', 1)[0] : `${path} is not there`;
      return { record, desired: record.applied, warnings: [`Using the Clusterfile as it was last applied: ${why}`] };
    }
  };
  return { folder, load };
}

/** Reads a record that must exist, and finds the path of its Clusterfile. */
export async function loadRecord(
  invocation: Invocation<ClusterOptions & SshOptions>,
  folder: ClusterFolder,
): Promise<{ record: ClusterRecord; path: string }> {
  const record = await folder.readRecord();
  if (!record) throw noCluster(`No cluster ${folder.name} is on record.`);
  const path = invocation.options.file ?? record.clusterfile ?? DEFAULT_FILE;
  // The --env and --config-file of `run` are not inputs that this file needs.
  const { file, ssh } = invocation.options;
  await setAdviceFlags(
    { ...invocation, options: { file, ssh } },
    { name: folder.name, file: path, recordedFile: record.clusterfile },
  );
  return { record, path };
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

export function clusterfileInputs({ values, set, env, configFile: configFiles }: FileOptions): ClusterfileInputs {
  return { values, set, env, configFiles };
}

export async function findFolder({ options, home }: Invocation<ClusterOptions>): Promise<ClusterFolder> {
  const names = await recordedClusters(home);
  const ofFile = options.file === undefined ? undefined : (await readClusterfile(options.file)).cluster.name;
  const name = options.cluster ?? ofFile ?? (await defaultCluster(names));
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

/** The only cluster on record, or else the one that the Clusterfile in this folder describes. */
async function defaultCluster(names: readonly string[]): Promise<string | undefined> {
  if (names.length <= 1) return names[0];
  // A file that cannot be read, such as a template, names no cluster, and the operator is asked for -c.
  const file = await readClusterfile(DEFAULT_FILE).catch(() => undefined);
  return names.find((name) => name === file?.cluster.name);
}

export function noCluster(message: string): OperatorError {
  const next = advice`Create one with: ${muster('apply')}\nIf its state is in another folder, set MUSTER_HOME.`;
  return new OperatorError({ code: 'no-cluster', message, next });
}
