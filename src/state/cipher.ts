import { createCipheriv, createDecipheriv, createHmac, randomBytes, scryptSync, type DecipherGCM } from 'node:crypto';
import { link, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { OperatorError } from '../model/problem.js';
import { cannotAccess, makePrivateFolder, PRIVATE_FILE, readIfPresent, syncFolder } from './files.js';
import { withTempFile } from './temp-file.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
export const TAG_BYTES = 16;

/** Encrypts with the state key. Its output is the nonce, the ciphertext and the tag, in that order. */
export class Cipher {
  /** Identifies the key without revealing it. */
  readonly id: string;

  constructor(private readonly key: Buffer) {
    this.id = createHmac('sha256', key).update('key id').digest('hex').slice(0, 16);
  }

  encrypt(secret: unknown): string {
    return this.encryptBytes(Buffer.from(JSON.stringify(secret))).toString('base64');
  }

  encryptBytes(secret: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    return Buffer.concat([nonce, cipher.update(secret), cipher.final(), cipher.getAuthTag()]);
  }

  async *encryptStream(source: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.key, nonce);
    yield nonce;
    for await (const chunk of source) yield cipher.update(chunk);
    yield Buffer.concat([cipher.final(), cipher.getAuthTag()]);
  }

  /**
   * The caller reads the tag from the end of the data first. The output is authenticated only once the stream has
   * ended.
   */
  async *decryptStream(nonceAndText: AsyncIterable<Buffer>, tag: Buffer): AsyncIterable<Buffer> {
    let decipher: DecipherGCM | undefined;
    for await (const chunk of nonceAndText) {
      const isFirst = decipher === undefined;
      decipher ??= createDecipheriv(CIPHER, this.key, chunk.subarray(0, NONCE_BYTES)).setAuthTag(tag);
      yield decipher.update(isFirst ? chunk.subarray(NONCE_BYTES) : chunk);
    }
    decipher?.final();
  }

  decryptBytes(encrypted: Buffer): Buffer {
    try {
      const decipher = createDecipheriv(CIPHER, this.key, encrypted.subarray(0, NONCE_BYTES));
      decipher.setAuthTag(encrypted.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(encrypted.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    } catch {
      throw new OperatorError({
        code: 'wrong-state-key',
        message: 'The state key does not decrypt the recorded secrets.',
        next: 'Use the key that encrypted them: the same MUSTER_STATE_KEY, or else the file state.key in MUSTER_HOME.',
      });
    }
  }
}

/** The key is `MUSTER_STATE_KEY` or the text of `state.key`. Pass `mayCreate` only while nothing is encrypted yet. */
export async function loadCipher(home: string, given: string | undefined, mayCreate: boolean): Promise<Cipher> {
  const path = join(home, 'state.key');
  const text = given || ((await readIfPresent(path)) ?? (mayCreate ? await createKeyFile(home, path) : ''));
  if (text.trim() === '') {
    throw new OperatorError({
      code: 'no-state-key',
      message: `The recorded secrets are encrypted, and their key is not in ${path}.`,
      next: 'Put that file back, or set MUSTER_STATE_KEY.',
    });
  }
  return new Cipher(deriveKey(text.trim()));
}

/** 64 hex digits are the key itself. Anything else is a passphrase, and is made costly to guess. */
function deriveKey(text: string): Buffer {
  return /^[0-9a-f]{64}$/i.test(text) ? Buffer.from(text, 'hex') : scryptSync(text, 'muster state key', 32);
}

async function createKeyFile(home: string, path: string): Promise<string> {
  await makePrivateFolder(home);
  await withTempFile(path, async (temp) => {
    await writeFile(temp, `${randomBytes(32).toString('hex')}\n`, { mode: PRIVATE_FILE, flush: true });
    // Unlike a rename, a link never replaces the key that another cluster's first apply has just made.
    await link(temp, path);
  }).catch((error: NodeJS.ErrnoException) => error.code === 'EEXIST' || cannotAccess('write', path)(error));
  await syncFolder(home);
  return (await readIfPresent(path)) ?? '';
}
