import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Login, SecretField, SecretReference } from '../../model/login.js';
import type { Diagnostics } from '../diagnostics/report.js';
import type { Located } from '../yaml/shape.js';
import type { SshFields } from './cluster-shape.js';

/** Each secret has this key, and one more for each kind of reference. */
const SECRET_KEYS = { password: 'passwd', sudoPassword: 'sudoPasswd', keyPassphrase: 'pkPasswd' } as const;
const SUFFIXES = { env: 'Env', file: 'File', command: 'Command' } as const;
const ORIGINS = Object.keys(SUFFIXES) as SecretReference['from'][];

export const SECRET_FIELDS = Object.keys(SECRET_KEYS) as SecretField[];

/** The key of an `ssh` block that gives this kind of reference, such as `passwdEnv`. */
export function referenceKey(field: SecretField, from: SecretReference['from']): string {
  return SECRET_KEYS[field] + SUFFIXES[from];
}

/** Holds only what the `ssh` block gives, so that logins can be layered field by field. */
export function readLogin(ssh: Located<SshFields> | undefined, report: Diagnostics): Login {
  if (ssh === undefined) return {};
  const { user, port, pk, pkData, proxyJump } = ssh.value;
  const plain: Login = {
    ...(user && { user }),
    ...(port && { port }),
    ...(pk && { keyPath: resolvePath(pk, report.file) }),
    ...(pkData && { keyData: pkData }),
    ...(proxyJump && { proxyJump }),
  };
  return SECRET_FIELDS.flatMap((field) => readSecret(field, ssh, report) ?? []).reduce(layerLogins, plain);
}

/** `above` overrides `below` field by field. For a secret, a value and a reference to one count as the same field. */
export function layerLogins(below: Login, above: Login): Login {
  const { references: inherited, ...values } = below;
  const references = { ...inherited };
  for (const field of SECRET_FIELDS.filter((secret) => above[secret] ?? above.references?.[secret])) {
    delete values[field];
    delete references[field];
  }
  Object.assign(references, above.references);
  return { ...values, ...above, ...(Object.keys(references).length > 0 && { references }) };
}

/** The `ssh` block for this login. A secret that has a reference is written as the reference, never as its value. */
export function toSshFields(login: Login = {}): SshFields {
  const { user, port, keyPath: pk, keyData: pkData, proxyJump } = login;
  const secrets = SECRET_FIELDS.map((field): [string, unknown] => {
    const reference = login.references?.[field];
    return reference ? [referenceKey(field, reference.from), reference.source] : [SECRET_KEYS[field], login[field]];
  });
  return Object.fromEntries(
    [...Object.entries({ user, port, pk, pkData, proxyJump }), ...secrets].filter(([, value]) => value),
  );
}

function readSecret(field: SecretField, ssh: Located<SshFields>, report: Diagnostics): Login | undefined {
  const key = SECRET_KEYS[field];
  const given = [key, ...ORIGINS.map((from) => `${key}${SUFFIXES[from]}` as const)].filter((name) => ssh.value[name]);
  if (given.length > 1) report.error(ssh, `${given.join(' and ')} give the same secret. Keep one.`);
  for (const from of ORIGINS) {
    const source = ssh.value[`${key}${SUFFIXES[from]}`];
    if (source)
      return { references: { [field]: { from, source: from === 'file' ? resolvePath(source, report.file) : source } } };
  }
  return ssh.value[key] ? { [field]: ssh.value[key] } : undefined;
}

/** A relative path starts from the Clusterfile's folder. */
export function resolvePath(path: string, clusterfilePath: string): string {
  return /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(dirname(clusterfilePath), path);
}
