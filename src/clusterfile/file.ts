import { constants, createReadStream } from 'node:fs';
import { access, lstat, realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { buffer } from 'node:stream/consumers';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, OperatorError } from '../model/problem.js';
import { BOM, decode, detectEncoding, encode, type Encoding } from './encoding.js';
import { MAX_BYTES } from './limits.js';
import { ClusterfileError } from './report.js';

interface TextFile {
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

export async function readTextFile(path: string, flag = '-f'): Promise<TextFile> {
  const subject = flag === '-f' ? 'the Clusterfile' : 'the file';
  const unreadable = (message: string): ClusterfileError =>
    new ClusterfileError([{ file: path, line: 1, column: 1, message }], `Name ${subject} with ${flag}.`);

  // A pipe has no size to ask for, so read one byte past the limit.
  const bytes = await buffer(createReadStream(path, { end: MAX_BYTES })).catch((error: unknown) => {
    throw unreadable(`Cannot read ${subject}: ${reasonFor(error)}.`);
  });
  if (bytes.length > MAX_BYTES) throw unreadable(TOO_LARGE);
  const encoding = detectEncoding(bytes);
  return { text: decode(bytes, encoding), encoding };
}

/** An existing file keeps its encoding. A new one may hold passwords, so only its owner can read it. */
export async function writeClusterfileText(path: string, text: string): Promise<void> {
  if (await lstat(path).catch(() => undefined)) {
    const { text: before, encoding } = await readTextFile(path);
    if (encoding === 'latin1' && /[\u0100-\uffff]/.test(text))
      throw cannotEdit(path, 'Latin-1 cannot hold the new text');
    const mark = before.startsWith(BOM) && !text.startsWith(BOM) ? BOM : '';
    return rewriteTextFile(path, { text: mark + text, encoding });
  }
  await writeFileAtomic(path, text, { mode: 0o600 }).catch((error: unknown) => {
    throw cannotEdit(path, reasonFor(error));
  });
}

/** Replaces the file, or the file that it links to, in one rename. Its mode and owner stay. */
export async function rewriteTextFile(path: string, { text, encoding }: TextFile): Promise<void> {
  await writeFileAtomic(await writableTarget(path), encode(text, encoding)).catch((error: unknown) => {
    throw cannotEdit(path, reasonFor(error));
  });
}

/** The real path of a file that may be edited. */
export async function writableTarget(path: string): Promise<string> {
  try {
    const target = await realpath(path);
    const stats = await stat(target);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    // Neither root nor a rename is stopped by the file's own mode.
    if ((stats.mode & 0o222) === 0) throw new Error('it is read-only');
    await Promise.all([access(target, constants.W_OK), access(dirname(target), constants.W_OK)]);
    return target;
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
