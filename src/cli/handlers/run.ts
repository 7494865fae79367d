import { join, resolve } from 'node:path';
import { withImages } from '../../clusterfile/edit/set-images.js';
import { writeClusterfileText } from '../../clusterfile/file.js';
import { parseEnvFlags } from '../../clusterfile/read/inputs.js';
import { parseClusterfile, readClusterfileText } from '../../clusterfile/read/read.js';
import { applyClusterfile, editAndApply } from '../../commands/apply.js';
import type { CommandContext, CommandResult, LoadedCluster } from '../../commands/context.js';
import { archivePath } from '../../image/reference.js';
import { makePrivateFolder } from '../../state/files.js';
import { ClusterFolder, recordedClusters } from '../../state/folder.js';
import { emptyRecord } from '../../state/store.js';
import type { Invocation } from '../command.js';
import type { NewClusterOptions } from '../commands/sealos/flags.js';
import type { Exit } from '../exit.js';
import { setAdviceFlags } from '../open/advice-flags.js';
import { connectionOptions } from '../open/open-cluster.js';
import { changeCluster } from '../open/with-cluster.js';
import type { ChangeOptions } from '../parse/shared-flags.js';
import {
  clusterfileFromFlags,
  DEFAULT_NAME,
  joinDocuments,
  withHostsFromFlags,
  withoutSecrets,
} from './clusterfile-from-flags.js';

type RunOptions = NewClusterOptions & ChangeOptions & { readonly force?: boolean };

export async function runImages(given: Invocation<RunOptions>): Promise<Exit> {
  const recorded = await recordedClusters(given.home);
  const cluster =
    given.options.cluster ??
    (recorded.length === 1 && !given.options.masters ? recorded[0] : undefined) ??
    DEFAULT_NAME;
  const invocation = {
    ...given,
    args: given.args.map(withAbsolutePath),
    options: { ...given.options, cluster, yes: given.options.yes ?? given.options.force },
  };
  const folder = new ClusterFolder(given.home, cluster);
  return recorded.includes(cluster) && (await folder.readRecord())?.identity ? extend(invocation) : create(invocation);
}

/** An archive's path is made absolute, because later commands may be run in another folder. */
function withAbsolutePath(image: string): string {
  const path = archivePath(image);
  return path === undefined ? image : resolve(path);
}

/** The Clusterfile goes in the cluster's own folder, as it does in sealos. */
async function create(invocation: Invocation<RunOptions>): Promise<Exit> {
  const text = await clusterfileFromFlags(invocation, withoutSecrets(connectionOptions(invocation.options).login));
  const { cluster: desired, warnings } = parseClusterfile(text, 'Clusterfile');
  const folder = new ClusterFolder(invocation.home, desired.name);
  const file = join(folder.path, 'Clusterfile');
  await setAdviceFlags({ ...invocation, options: { ssh: invocation.options.ssh } }, { name: desired.name, file });
  const load = async (): Promise<LoadedCluster> => ({
    record: (await folder.readRecord()) ?? emptyRecord(desired.name),
    desired,
    file,
    warnings,
  });
  const write = async (): Promise<void> => {
    await makePrivateFolder(folder.path);
    await writeClusterfileText(file, text);
    invocation.terminal.say(`The Clusterfile is ${file}.`);
  };
  const command = (context: CommandContext): Promise<CommandResult> =>
    applyClusterfile(context, { edit: { applied: desired, write } });
  return changeCluster(invocation, command, { target: { folder, load } });
}

async function extend(invocation: Invocation<RunOptions>): Promise<Exit> {
  const { args: images, options, terminal } = invocation;
  if (options.cmd) terminal.warn('--cmd is ignored: it is for the first image of a new cluster.');
  if (options.env) terminal.warn('--env applies to this run only. To keep a variable, put it in spec.env.');

  const documents = await Promise.all((options.configFile ?? []).map(readClusterfileText));
  const change = (text: string, path: string, { desired }: LoadedCluster): string => {
    const unlisted = images.filter((image) => !desired.images.map(withAbsolutePath).includes(image));
    const withNewImages = withImages(text, path, [...desired.images, ...new Set(unlisted)]);
    const edited = withHostsFromFlags(withNewImages, path, options);
    return joinDocuments([edited, ...documents.filter((more) => !edited.includes(more.trim()))]);
  };
  const env = parseEnvFlags(options.env ?? []);
  const rerun = options.force ? images : [];
  return changeCluster(invocation, (context) =>
    editAndApply(context, (text, path) => change(text, path, context.cluster), { env, rerun }),
  );
}
