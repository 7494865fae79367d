import type { LocalFile } from '../download/local-file.js';
import type { Machine } from '../host/machine.js';
import { chunksOf } from '../image/digest.js';
import type { RemoteFile } from '../model/release.js';
import type { StepContext } from './step-context.js';

export async function download(remote: RemoteFile, name: string, context: StepContext): Promise<LocalFile> {
  const downloads = await context.session.downloads();
  return downloads.fetch(remote, (done, total) => context.progress(`download ${progressBar(done, total)} ${name}`));
}

/** Puts files in the host's upload folder, under these names. Those that it has already are not sent again. */
export async function uploadFiles(
  files: ReadonlyMap<string, LocalFile>,
  machine: Machine,
  context: StepContext,
): Promise<void> {
  const present = await machine.uploads.list();
  const missing = [...files].filter(([name, { sha256 }]) => present.get(name) !== sha256);
  const total = missing.reduce((sum, [, { bytes }]) => sum + bytes, 0);
  let sent = 0;
  async function* read(path: string): AsyncIterable<Uint8Array> {
    for await (const chunk of chunksOf(path)) {
      context.progress(`upload ${progressBar((sent += chunk.length), total)}`);
      yield chunk;
    }
  }
  for (const [name, { path, sha256, bytes }] of missing)
    await machine.uploads.put(name, sha256, { bytes, content: read(path) });
}

/** Moves in steps of 5%, because every change of the text is written to the journal. */
export function progressBar(done: number, total: number): string {
  const filled = Math.min(Math.floor((20 * done) / Math.max(total, 1)), 20);
  return `[${'#'.repeat(filled).padEnd(20, '-')}] ${filled * 5}% of ${Math.ceil(total / 1e6)} MB`;
}
