import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import ssh2, { type ParsedKey } from 'ssh2';
import type * as Sshpk from 'sshpk';

/** A key that is ready to sign, or why it is not. The reason never quotes the key. */
export type LoadedKey = { readonly key: ParsedKey } | { readonly unusable: string };

export const NO_SUCH_FILE = 'no such file';

/** Private keys, each decrypted once: that blocks the process for about a third of a second. */
export class Keyring {
  private readonly loaded = new Map<string, LoadedKey>();

  fromFile(path: string, passphrase: string | undefined): LoadedKey {
    try {
      return this.fromText(readFileSync(path, 'utf8'), passphrase);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      return { unusable: code === 'ENOENT' ? NO_SUCH_FILE : `cannot be read, ${code}` };
    }
  }

  fromText(text: string, passphrase: string | undefined): LoadedKey {
    const id = JSON.stringify([text, passphrase]);
    const loaded = this.loaded.get(id) ?? decode(text, passphrase);
    this.loaded.set(id, loaded);
    return loaded;
  }
}

function decode(text: string, passphrase: string | undefined): LoadedKey {
  let encrypted = text.includes('ENCRYPTED');
  try {
    const readable = /BEGIN (ENCRYPTED )?PRIVATE KEY/.test(text) ? convertPkcs8(text, passphrase) : text;
    const key = ssh2.utils.parseKey(readable, passphrase);
    if (!(key instanceof Error)) return key.isPrivateKey() ? { key } : { unusable: 'a public key, not a private one' };
    encrypted ||= /passphrase/i.test(key.message);
  } catch {
    // The libraries' messages may quote the key, so ours are used instead.
  }
  if (!encrypted) return { unusable: 'not a private key of a supported kind' };
  return { unusable: passphrase ? 'wrong passphrase' : 'needs a passphrase' };
}

/** ssh2 cannot read PKCS#8, and node:crypto cannot write OpenSSH's format. */
function convertPkcs8(text: string, passphrase: string | undefined): string {
  const plain = createPrivateKey({ key: text, passphrase: passphrase ?? '' }).export({ type: 'pkcs8', format: 'pem' });
  // Few runs need sshpk, and it is slow to load.
  const sshpk = createRequire(import.meta.url)('sshpk') as typeof Sshpk;
  return sshpk.parsePrivateKey(plain, 'pkcs8').toString('openssh');
}
