import { existsSync, statSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import type { BackupHeader } from '../../model/backup.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { withBackup } from '../../session/take-backup.js';
import { type BackupSource, readBackup, removeAbandonedBackups, writeBackup } from '../../state/backup.js';
import { describeFileError } from '../../state/files.js';
import { formatList } from '../../util/words.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import type { OpenCluster } from '../open/open-cluster.js';

interface BackupOptions {
  readonly output?: string;
  readonly dir?: string;
  readonly keep?: number;
  readonly seal?: boolean;
}

export async function saveBackup(
  { session, folder }: OpenCluster,
  { options, terminal }: Invocation<BackupOptions>,
): Promise<Exit> {
  if (options.keep !== undefined && options.dir === undefined) {
    const message = '--keep deletes older backups in a folder, and none is named.';
    throw new OperatorError({ code: 'bad-input', message, next: 'Name the folder with --dir.' });
  }
  const cipher = options.seal ? await folder.findCipher() : undefined;
  if (options.seal && !cipher) {
    throw new OperatorError({
      code: 'no-state-key',
      message: 'There is no state key to seal it with.',
      next: 'Set MUSTER_STATE_KEY.',
    });
  }
  const { directory, file } = findDestination(options.dir === undefined ? options.output : options.dir + sep);
  for (const draft of await removeAbandonedBackups(directory))
    terminal.warn(`Removed ${draft}, which a backup that was killed had left.`);
  const write = async (source: BackupSource): Promise<BackupHeader & { path: string }> => {
    const { header } = source;
    const path = file ?? join(directory, `${header.cluster}-${header.takenAt.replace(/[:]|\.\d+/g, '')}.backup`);
    await writeBackup(path, source, cipher).catch((error: unknown) => {
      throw error instanceof OperatorError ? error : notSaved(path, error);
    });
    return { ...header, path };
  };
  const warn = (why: string): void => terminal.warn(why);
  const { path, cluster, takenAt, version } = await withBackup(session.clients, session.store.record, write, warn);
  const { hash } = await readBackup(path, cipher);
  const deleted = options.keep === undefined ? undefined : await deleteOlder(path, cluster, options.keep);
  const caution = cipher
    ? 'It opens only with the state key.'
    : "It holds the CA's key and every Secret, in the clear.";
  terminal.show(
    { path, cluster, takenAt, version, hash, sealed: cipher !== undefined, deleted },
    (saved) =>
      `Saved and verified ${saved.path}. ${caution}${deleted?.length ? `\nDeleted ${formatList(deleted)}.` : ''}`,
  );
  return 'done';
}

/** Only once a new backup has been verified, and only files with this cluster's default name. Returns their paths. */
async function deleteOlder(newest: string, cluster: string, keep: number): Promise<string[]> {
  const directory = dirname(newest);
  const isOwn = (name: string): boolean =>
    name.startsWith(`${cluster}-`) && /^\d{4}-\d\d-\d\dT\d{6}Z\.backup$/.test(name.slice(cluster.length + 1));
  const others = (await readdir(directory))
    .filter(isOwn)
    .map((name) => join(directory, name))
    .filter((path) => path !== newest);
  const surplus = others
    .sort()
    .reverse()
    .slice(keep - 1);
  for (const path of surplus) await rm(path);
  return surplus;
}

/** `-o` names the file, or a folder in which it gets its default name. */
function findDestination(output = '.'): { directory: string; file?: string } {
  const isDirectory = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  if (isDirectory(output)) return { directory: output };
  const directory = output.endsWith('/') || output.endsWith(sep) ? output : dirname(output);
  if (isDirectory(directory)) return { directory, file: output };
  throw new OperatorError({
    code: 'backup-failed',
    message: `Could not save the backup: there is no folder ${directory}.`,
    next: 'Create it, or name another place with -o.',
  });
}

function notSaved(path: string, error: unknown): OperatorError {
  const reason = describeFileError(error);
  const kept = existsSync(path) ? 'The existing file was not changed. ' : '';
  return new OperatorError({
    code: 'backup-failed',
    message: `Could not save ${path}: ${reason === undefined ? messageOf(error) : `${reason}.`}`,
    next: kept + (reason === undefined ? 'Run the same command again.' : 'Name another place with -o.'),
  });
}
