const SECRETS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  // A bootstrap token.
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g,
  // The key of uploaded certificates. A hash that is marked as one is no secret.
  /(?<!sha256:)\b[0-9a-f]{64}\b/g,
  /(?<=key-data: ).+/g,
];

/** For whatever a host prints. No password can be in it, because no script is given one. */
export function redact(output: string): string {
  return SECRETS.reduce((text, secret) => text.replace(secret, '[redacted]'), output);
}
