import { X509Certificate } from 'node:crypto';

/** Each certificate or key in the text, with its final newline. */
export function splitPem(text: string): string[] {
  return [...text.matchAll(/-----BEGIN [^]+?-----END [^-]+-----/g)].map(([block]) => `${block}\n`);
}

/** The SHA-256 of the first certificate, in lower-case hex. */
export function fingerprintOf(pem: string): string {
  return new X509Certificate(pem).fingerprint256.replaceAll(':', '').toLowerCase();
}
