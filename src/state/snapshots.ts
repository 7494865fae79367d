import { open, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { makePrivateFolder, PRIVATE_FILE, syncFolder } from './files.js';
import { FORMAT } from './format.js';
import type { Seal } from './seal.js';

export const SNAPSHOTS_KEPT = 5;
export const SNAPSHOT_HEADER = `muster sealed etcd snapshot ${FORMAT}\n`;
const SUFFIX = '.db.sealed';

/** Streams the snapshot to a sealed file, which gets its name only when the source has ended without an error. */
export async function saveSnapshot(folder: string, seal: Seal, source: AsyncIterable<Uint8Array>): Promise<string> {
  const draft = join(folder, 'draft');
  const path = join(folder, `${new Date().toISOString().replaceAll(':', '')}${SUFFIX}`);
  await makePrivateFolder(folder);
  const file = await open(draft, 'w', PRIVATE_FILE);
  try {
    await file.write(SNAPSHOT_HEADER);
    await writeFile(file, seal.closeStream(source));
    await file.sync();
    await rename(draft, path);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
  await syncFolder(folder);

  const saved = (await readdir(folder)).filter((name) => name.endsWith(SUFFIX)).sort();
  for (const old of saved.slice(0, -SNAPSHOTS_KEPT)) await rm(join(folder, old));
  return path;
}
