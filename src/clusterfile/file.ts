import { constants, createReadStream } from 'node:fs';
import { access, realpath, stat } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, OperatorError } from '../model/problem.js';
import { decode, detectEncoding, encode, type Encoding } from './encoding.js';
import { MAX_BYTES } from './limits.js';
import { ClusterfileError } from './report.js';

export interface TextFile {
  readonly text: string;
  readonly encoding: Encoding;
}

export const TOO_LARGE = `The file is larger than ${MAX_BYTES / 2 ** 20} MiB, which no Clusterfile needs.`;

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a directory',
  EACCES: 'permission is denied',
  EROFS: 'its file system is read-only',
};

export async function readTextFile(path: string): Promise<TextFile> {
  const unreadable = (message: string): ClusterfileError =>
    new ClusterfileError([{ file: path, line: 1, column: 1, message }], 'Name the Clusterfile with -f.');

  // A pipe has no size to ask for, so read one byte past the limit.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error: unknown) => {
    throw unreadable(`Cannot read the Clusterfile: ${reasonFor(error)}.`);
  });
  if (bytes.length > MAX_BYTES) throw unreadable(TOO_LARGE);
  const encoding = detectEncoding(bytes);
  return { text: decode(bytes, encoding), encoding };
}

/** Replaces the file, or the file that it links to, in one rename. Its mode and owner stay. */
export async function rewriteTextFile(path: string, { text, encoding }: TextFile): Promise<void> {
  try {
    const target = await realpath(path);
    const stats = await stat(target);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    // Neither root nor a rename is stopped by the file's own mode.
    if ((stats.mode & 0o222) === 0) throw new Error('it is read-only');
    await access(target, constants.W_OK);
    await writeFileAtomic(target, encode(text, encoding));
  } catch (error) {
    throw cannotEdit(path, reasonFor(error));
  }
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
