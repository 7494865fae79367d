import type { Variables } from '../../model/image.js';

const SECRETS = [
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g,
  // A bootstrap token.
  /\b[a-z0-9]{6}\.[a-z0-9]{16}\b/g,
  // The key of uploaded certificates. A hash with a `sha256:` prefix is not a secret.
  /(?<!sha256:)\b[0-9a-f]{64}\b/g,
  /(?<=key-data: ).+/g,
  // A password that is assigned to a variable, or is part of a URL.
  /(?<=passw(?:or)?d=)(?:'[^'\n]*'|\\.|[^\s'\\])+/gi,
  /(?<=:\/\/[^\s:/@]{1,256}:)[^\s/@]+(?=@)/g,
];

const REDACTED = '[redacted]';
const SECRET_NAME = /(pass(w(or)?d|phrase)?|pwd|secret|token|key|credentials?|auth)$/i;
/** A line that `set -x` prints. */
const TRACE = /^\++ .*/gm;

/**
 * Hides secrets in a host's output. Variables in `given` whose names suggest a secret are hidden everywhere. Any other
 * may be a secret too, so a `set -x` trace shows only paths and very short values.
 */
export function redact(output: string, given: Variables = {}): string {
  const unsure = spellingsOf(Object.values(given).filter((value) => value.length > 5 && !value.startsWith('/')));
  const text = hide(output, secretsIn(given)).replace(TRACE, (line) => hide(line, unsure));
  return SECRETS.reduce((redacted, secret) => redacted.replace(secret, REDACTED), text);
}

/** The values of the variables that are named as secrets, in each spelling that a shell may print, longest first. */
export function secretsIn(variables: Variables): string[] {
  const secrets = Object.entries(variables).filter(
    ([name, value]) => SECRET_NAME.test(name) && !/^(true|false)$/i.test(value),
  );
  return spellingsOf(secrets.map(([, value]) => value));
}

function spellingsOf(values: readonly string[]): string[] {
  const spellings = values
    .flatMap((value) => value.split('\n'))
    .filter((line) => line.trim() !== '')
    .flatMap((line) => [line, line.replaceAll("'", "'\\''"), asAnsiC(line)]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

/** As bash writes it between `$'` and `'` in the C locale, which a job runs in. */
function asAnsiC(text: string): string {
  return text
    .replace(/['\\]/g, '\\$&')
    .replaceAll('\t', '\\t')
    .replace(/[^ -~]/gu, (character) =>
      [...Buffer.from(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join(''),
    );
}

function hide(text: string, values: readonly string[]): string {
  return values.reduce((hidden, value) => hidden.replaceAll(value, REDACTED), text);
}
