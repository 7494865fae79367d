import { readFileSync } from 'node:fs';
import type { ParsedKey } from 'ssh2';
import type { Route } from '../config/route.js';

/** Orders the agent's keys: those that the route names come first, and with IdentitiesOnly no others come at all. */
export function chooseAgentKeys(keys: readonly ParsedKey[], route: Route): ParsedKey[] {
  const { keyPath, keyData = '' } = route.login;
  const paths = [...(keyPath ? [keyPath] : []), ...route.keyFiles, ...route.defaultKeyFiles];
  const named = [keyData, ...paths.flatMap((path) => [textOf(path), textOf(`${path}.pub`)])].map(decode);
  const isNamed = (key: ParsedKey): boolean => named.some((bytes) => bytes.includes(key.getPublicSSH()));
  return [...keys.filter(isNamed), ...(route.identitiesOnly ? [] : keys.filter((key) => !isNamed(key)))];
}

/** A private key in OpenSSH's format holds its public key in the clear, even when it is encrypted. */
function decode(text: string): Buffer {
  const base64 = text.includes('-----BEGIN') ? text.split('-----')[2] : text.split(' ')[1];
  return Buffer.from(base64 ?? '', 'base64');
}

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
