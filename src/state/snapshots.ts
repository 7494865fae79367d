import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type BackupSource, writeBackup } from './backup.js';
import type { Cipher } from './cipher.js';
import { cannotAccess, makePrivateFolder } from './files.js';

export const SNAPSHOTS_KEPT = 5;
const SUFFIX = '.backup';

/** An automatic snapshot is an encrypted backup. Only the holder of the lock saves one. */
export async function saveSnapshot(folder: string, cipher: Cipher, source: BackupSource): Promise<string> {
  const path = join(folder, `${source.header.takenAt.replaceAll(':', '')}${SUFFIX}`);
  await makePrivateFolder(folder);
  await writeBackup(path, source, cipher).catch(cannotAccess('write', path));

  const names = (await readdir(folder)).sort();
  const surplus = names.filter((name) => name.endsWith(SUFFIX)).slice(0, -SNAPSHOTS_KEPT);
  for (const name of [...surplus, ...names.filter((each) => each.endsWith('.draft'))]) await rm(join(folder, name));
  return path;
}
