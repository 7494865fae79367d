import type { LocalFile } from '../download/local-file.js';
import type { Machine } from '../host/machine.js';
import { chunksOf } from '../image/digest.js';
import type { RemoteFile } from '../model/release.js';
import { deliver } from './deliver.js';
import type { StepContext } from './step-context.js';

export async function download(remote: RemoteFile, name: string, context: StepContext): Promise<LocalFile> {
  const downloads = await context.session.downloads();
  return downloads.fetch(remote, (done, total) => context.progress(`download ${progressBar(done, total)} ${name}`));
}

/** Puts files in one of the host's upload folders, under these names. Those that it has already are not sent again. */
export async function uploadFiles(
  files: ReadonlyMap<string, LocalFile>,
  machine: Machine,
  context: StepContext,
  uploads = machine.uploads,
): Promise<void> {
  const present = await uploads.list();
  const missing = [...files].filter(([name, { sha256 }]) => present.get(name) !== sha256);
  const upload = async (except: ReadonlySet<string>, onProgress: () => void): Promise<void> => {
    const sending = missing.filter(([name]) => !except.has(name));
    const count = uploadCounter(
      sending.reduce((sum, [, { bytes }]) => sum + bytes, 0),
      onProgress,
      context,
    );
    for (const [name, { path, sha256, bytes }] of sending)
      await uploads.put(name, sha256, { bytes, content: count(chunksOf(path)) });
  };
  const relayed = missing.map(([path, { bytes, sha256 }]) => ({ path, size: bytes, mode: 0o644, sha256 }));
  await deliver({ machine, folder: uploads.folder, files: relayed, isTemporary: true, upload }, context);
}

/** Returns a filter for streams that together have `total` bytes, which shows how much of that has been read. */
export function uploadCounter(
  total: number,
  onProgress: () => void,
  context: StepContext,
): (chunks: AsyncIterable<Uint8Array>) => AsyncIterable<Uint8Array> {
  let sent = 0;
  return async function* (chunks) {
    for await (const chunk of chunks) {
      context.progress(`upload ${progressBar((sent += chunk.length), total)}`);
      onProgress();
      yield chunk;
    }
  };
}

/** Moves in steps of 5%, because every change of the text is written to the journal. */
export function progressBar(done: number, total: number): string {
  const filled = Math.min(Math.floor((20 * done) / Math.max(total, 1)), 20);
  return `[${'#'.repeat(filled).padEnd(20, '-')}] ${filled * 5}% of ${Math.ceil(total / 1e6)} MB`;
}
