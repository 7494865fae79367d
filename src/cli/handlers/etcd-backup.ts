import { existsSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { messageOf, OperatorError } from '../../model/problem.js';
import { takeBackup } from '../../session/take-backup.js';
import { readBackup, removeAbandonedBackups, writeBackup } from '../../state/backup.js';
import { describeFileError } from '../../state/files.js';
import type { Invocation } from '../command.js';
import type { Exit } from '../exit.js';
import type { OpenCluster } from '../open/open-cluster.js';

export async function saveBackup(
  { session, folder }: OpenCluster,
  { options, terminal }: Invocation<{ readonly output?: string; readonly seal?: boolean }>,
): Promise<Exit> {
  const cipher = options.seal ? await folder.findCipher() : undefined;
  if (options.seal && !cipher) {
    throw new OperatorError({
      code: 'no-state-key',
      message: 'There is no state key to seal it with.',
      next: 'Set MUSTER_STATE_KEY.',
    });
  }
  const { directory, file } = findDestination(options.output);
  for (const draft of await removeAbandonedBackups(directory))
    terminal.warn(`Removed ${draft}, which a backup that was killed had left.`);
  const source = await takeBackup(session.clients, session.store.record);
  const { cluster, takenAt, version } = source.header;
  const path = file ?? join(directory, `${cluster}-${takenAt.replace(/[:]|\.\d+/g, '')}.backup`);
  await writeBackup(path, source, cipher).catch((error: unknown) => {
    throw error instanceof OperatorError ? error : notSaved(path, error);
  });
  const { hash } = await readBackup(path, cipher);
  const caution = cipher
    ? 'It opens only with the state key.'
    : "It holds the CA's key and every Secret, in the clear.";
  terminal.show(
    { path, cluster, takenAt, version, hash, sealed: cipher !== undefined },
    (saved) => `Saved and verified ${saved.path}. ${caution}`,
  );
  return 'done';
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
