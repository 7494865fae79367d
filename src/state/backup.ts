import { createReadStream } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { BackupHeader } from '../model/backup.js';
import { messageOf, OperatorError, Refusal } from '../model/problem.js';
import { SnapshotHash } from '../model/snapshot-hash.js';
import { type Cipher, TAG_BYTES } from './cipher.js';
import { describeFileError, PRIVATE_FILE, syncFolder } from './files.js';
import { checksumOf, FORMAT, newerFormat } from './format.js';
import { backupHeader } from './schema/backup.js';
import { check, parseObject } from './schema/check.js';
import { findAbandonedTempFiles, withTempFile } from './temp-file.js';

// A backup is a line that names the format, a line of JSON, and etcd's snapshot file. Encryption covers the last two.

export interface BackupSource {
  readonly header: BackupHeader;
  readonly snapshot: AsyncIterable<Uint8Array>;
}

/** A backup that has been read to its end, and whose hash matches. */
export interface Backup {
  readonly header: BackupHeader;
  readonly hash: string;
  snapshot(): AsyncIterable<Uint8Array>;
}

const FIRST_LINE = /^muster backup (\d+) (?:plain|sealed (\w+))\n/;
const MAX_HEADER_BYTES = 16 * 2 ** 20;

/** The file gets its name only when the source has ended without an error. */
export async function writeBackup(
  path: string,
  { header, snapshot }: BackupSource,
  cipher: Cipher | undefined,
): Promise<void> {
  async function* content(): AsyncIterable<Uint8Array> {
    yield Buffer.from(`${JSON.stringify({ ...header, checksum: checksumOf(header) })}\n`);
    yield* snapshot;
  }
  await withTempFile(path, async (temp) => {
    const file = await open(temp, 'wx', PRIVATE_FILE);
    try {
      await file.write(`muster backup ${FORMAT} ${cipher ? `sealed ${cipher.id}` : 'plain'}\n`);
      await writeFile(file, cipher ? cipher.encryptStream(content()) : content());
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(temp, path);
  });
  await syncFolder(dirname(path));
}

/** Removes what SIGKILL or a power cut has left of earlier backups in this folder, and returns the paths. */
export async function removeAbandonedBackups(folder: string): Promise<string[]> {
  const removed: string[] = [];
  for (const temp of await findAbandonedTempFiles(folder)) {
    try {
      if (!FIRST_LINE.test((await readEnds(temp)).start)) continue;
      await rm(temp);
      removed.push(temp);
    } catch {
      // Another user's temporary file cannot be removed, and that must not stop this backup.
    }
  }
  return removed;
}

export async function readBackup(path: string, cipher: Cipher | undefined): Promise<Backup> {
  const { size, start, end } = await readEnds(path);
  const [line, format, keyId] = FIRST_LINE.exec(start) ?? [];
  if (line === undefined) throw unusable(path, 'it is not a backup that muster made');
  if (Number(format) > FORMAT) throw newerFormat(path, Number(format));
  if (keyId !== undefined && keyId !== cipher?.id) throw unusable(path, 'it is encrypted with another state key');

  const content = (): AsyncIterable<Buffer> =>
    keyId !== undefined && cipher
      ? cipher.decryptStream(createReadStream(path, { start: line.length, end: size - TAG_BYTES - 1 }), end)
      : createReadStream(path, { start: line.length });
  let json = '';
  const hash = new SnapshotHash();
  const damaged = unusable(path, 'it is truncated or damaged, since its hash does not match');
  try {
    for await (const piece of afterFirstLine(content(), (text) => (json = text))) hash.add(piece);
  } catch (error) {
    // An error without a syscall comes from the cipher, and means that the content is damaged.
    throw error instanceof Error && 'syscall' in error
      ? unreadable(path, error, 'Check the disk, and try again.')
      : damaged;
  }
  const digest = hash.verified();
  const { checksum, ...header } = parseObject(json, () => damaged);
  if (digest === undefined || checksum !== checksumOf(header)) throw damaged;
  return {
    header: check(backupHeader, header, (why) => unusable(path, why)),
    hash: digest,
    snapshot: () => afterFirstLine(content(), () => undefined),
  };
}

async function readEnds(path: string): Promise<{ size: number; start: string; end: Buffer }> {
  try {
    const file = await open(path);
    const { size } = await file.stat();
    const read = async (length: number, at: number): Promise<Buffer> =>
      (await file.read(Buffer.alloc(length), 0, length, at)).buffer;
    const parts = Promise.all([read(100, 0), read(TAG_BYTES, Math.max(size - TAG_BYTES, 0))]);
    const [start, end] = await parts.finally(() => file.close());
    return { size, start: start.toString('latin1'), end };
  } catch (error) {
    throw unreadable(path, error, 'Name a backup file.');
  }
}

function unreadable(path: string, error: unknown, next: string): OperatorError {
  const message = `Cannot read ${path}: ${describeFileError(error) ?? messageOf(error)}.`;
  return new OperatorError({ code: 'bad-input', message, next }, { cause: error });
}

async function* afterFirstLine(
  content: AsyncIterable<Buffer>,
  onLine: (line: string) => unknown,
): AsyncIterable<Buffer> {
  let head: Buffer | undefined = Buffer.alloc(0);
  for await (const chunk of content) {
    if (!head) {
      yield chunk;
      continue;
    }
    head = Buffer.concat([head, chunk]);
    const at: number = head.indexOf('\n');
    if (head.length > MAX_HEADER_BYTES) return;
    if (at < 0) continue;
    onLine(head.subarray(0, at).toString());
    yield head.subarray(at + 1);
    head = undefined;
  }
}

function unusable(path: string, why: string): Refusal {
  return new Refusal({
    code: 'bad-backup',
    message: `${path} cannot be restored: ${why}. Nothing was stopped.`,
    next: 'Use another backup.',
  });
}
