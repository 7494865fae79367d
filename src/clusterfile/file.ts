import { constants, createReadStream } from 'node:fs';
import { access, lstat, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, OperatorError } from '../model/problem.js';
import { ClusterfileError } from './diagnostics/report.js';
import { locatorOf } from './diagnostics/source-map.js';
import { decodeText, encodeLike, REPLACEMENT_CHARACTER } from './encoding.js';
import { MAX_BYTES } from './limits.js';

export const TOO_LARGE = `The file is larger than ${MAX_BYTES / 2 ** 20} MiB, which no Clusterfile needs.`;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a directory',
  EACCES: 'permission is denied',
  EROFS: 'its file system is read-only',
};

/** The text, with no byte order mark. `flag` is the one that named the file. */
export async function readInputText(path: string, flag: string): Promise<string> {
  return decodeText(await readBytes(path, flag));
}

/** An existing file keeps its encoding, mode, owner and links. A new one may hold passwords, so it is private. */
export async function writeClusterfileText(path: string, text: string): Promise<void> {
  const target = (await lstat(path).catch(() => undefined)) && (await writableTarget(path));
  try {
    if (target === undefined) await writeFileAtomic(path, text, { mode: 0o600 });
    else await writeFileAtomic(target, encodeLike(await readBytes(target), text));
  } catch (error) {
    throw cannotEdit(path, reasonFor(error));
  }
}

async function readBytes(path: string, flag = '-f'): Promise<Buffer> {
  const subject = flag === '-f' ? 'the Clusterfile' : 'the file';
  const unreadable = (message: string): ClusterfileError =>
    new ClusterfileError([{ file: path, line: 1, column: 1, message }], `Name ${subject} with ${flag}.`);

  // A pipe has no size to ask for, so read one byte past the limit.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error: unknown) => {
    throw unreadable(`Cannot read ${subject}: ${reasonFor(error)}.`);
  });
  if (bytes.length > MAX_BYTES) throw unreadable(TOO_LARGE);
  return bytes;
}

/** The real path of a file that may be edited. */
export async function writableTarget(path: string): Promise<string> {
  try {
    const target = await realpath(path);
    const stats = await stat(target);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    // The mode is checked by hand, because it stops neither root nor a rename.
    if ((stats.mode & 0o222) === 0) throw new Error('it is read-only');
    await Promise.all([access(target, constants.W_OK), access(dirname(target), constants.W_OK)]);
    assertLossless(await readBytes(target), path);
    return target;
  } catch (error) {
    throw cannotEdit(path, reasonFor(error));
  }
}

/** A rewrite would replace each invalid byte, and so garble a comment that is in some other encoding. */
function assertLossless(bytes: Buffer, path: string): void {
  const text = decodeText(bytes);
  if (encodeLike(bytes, text).equals(bytes)) return;
  const { line } = locatorOf(path, text)(text.indexOf(REPLACEMENT_CHARACTER));
  throw new Error(`line ${line} has bytes that are not UTF-8, which an edit would garble`);
}

export function cannotEdit(path: string, reason: string): OperatorError {
  return new OperatorError({
    code: 'clusterfile-not-editable',
    message: `Cannot edit ${path}: ${reason}.`,
    next: 'Make the change in the Clusterfile by hand.',
  });
}

function reasonFor(error: unknown): string {
  return REASONS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
}
