import { existsSync, readFileSync } from 'node:fs';
import { formatKey } from '../keys/known-hosts.js';

const CERTIFICATE = '-cert-v01@openssh.com';

/** The key that ssh was shown, if it got that far. For a certificate it is the key inside, which outlasts renewals. */
export function readOfferedKey(path: string): string | undefined {
  const base64 = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
  if (!base64.startsWith('AAAA')) return undefined;
  const blob = Buffer.from(base64, 'base64');
  const endOfField = (start: number): number => start + 4 + blob.readUInt32BE(start);
  const type = blob.toString('latin1', 4, endOfField(0));
  if (!type.endsWith(CERTIFICATE)) return formatKey(blob);

  // After the type and a nonce comes the key: one field for Ed25519, two for ECDSA and RSA.
  const plainType = Buffer.from(type.replace(CERTIFICATE, ''));
  const start = endOfField(endOfField(0));
  const end = type.includes('ed25519') ? endOfField(start) : endOfField(endOfField(start));
  return formatKey(Buffer.concat([Buffer.of(0, 0, 0, plainType.length), plainType, blob.subarray(start, end)]));
}
