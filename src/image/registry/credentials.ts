import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf, imageError, shown } from '../errors.js';
import { fieldsOf, type JsonObject, parseJson, textOf } from '../json.js';
import { canonicalRegistry, DOCKER_HUB } from '../reference.js';

export type Credentials = Readonly<{ username: string; password: string } | { refreshToken: string }>;

const DOCKER_HUB_KEY = 'https://index.docker.io/v1/';

/** A helper may wait for the operator to unlock a keychain. */
const HELPER_TIMEOUT_MS = 60_000;

/** The login that `docker login` stored for a registry, if any. */
export async function findCredentials(registry: string): Promise<Credentials | undefined> {
  const config = await readDockerConfig();
  const helper = textOf(entryFor(registry, config.credHelpers)) ?? textOf(config.credsStore);
  const fromHelper = helper === undefined ? undefined : await askHelper(helper, registry);
  return fromHelper ?? readEntry(fieldsOf(entryFor(registry, config.auths)));
}

async function readDockerConfig(): Promise<JsonObject> {
  const path = join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');
  const unreadable = (why: string): Error =>
    imageError(
      'image-docker-config',
      `Cannot read ${path}: ${why}.`,
      'Mend it, or set DOCKER_CONFIG to another folder.',
    );
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return '';
    throw unreadable(codeOf(error) ?? 'unknown error');
  });
  const config = parseJson(text.trim() || '{}');
  if (config === undefined) throw unreadable('it is not JSON');
  return fieldsOf(config);
}

/** Keys are hosts, or URLs as older versions of Docker wrote them. */
function entryFor(registry: string, table: unknown): unknown {
  const hostOf = (key: string): string =>
    canonicalRegistry(key.replace(/^https?:\/\//, '').replace(/\/(v[12]\/?)?$/, ''));
  return Object.entries(fieldsOf(table)).find(([key]) => hostOf(key) === registry)?.[1];
}

function readEntry(entry: JsonObject): Credentials | undefined {
  const refreshToken = textOf(entry.identitytoken);
  if (refreshToken !== undefined) return { refreshToken };
  const decoded = Buffer.from(textOf(entry.auth) ?? '', 'base64').toString();
  const [, username = textOf(entry.username), password = textOf(entry.password)] = /^(.*?):(.*)$/s.exec(decoded) ?? [];
  return username === undefined || password === undefined ? undefined : { username, password };
}

async function askHelper(helper: string, registry: string): Promise<Credentials | undefined> {
  const { execa } = await import('execa');
  const program = `docker-credential-${helper}`;
  const input = registry === DOCKER_HUB ? DOCKER_HUB_KEY : registry;
  const { stdout, failed, code } = await execa(program, ['get'], { input, reject: false, timeout: HELPER_TIMEOUT_MS });
  if (failed && /credentials not found/i.test(stdout ?? '')) return undefined;

  const answer = failed ? undefined : parseJson(stdout);
  if (answer === undefined) {
    // Its output is left out, since it may hold the secret.
    throw imageError(
      'image-credential-helper',
      `${shown(program)}, which Docker's config.json names, ${code === 'ENOENT' ? 'is not installed' : 'failed'}.`,
      `Make this work, or take the helper out of config.json: echo ${input} | ${shown(program)} get`,
    );
  }
  const username = textOf(fieldsOf(answer).Username) ?? '';
  const password = textOf(fieldsOf(answer).Secret);
  if (password === undefined) return undefined;
  return username === '<token>' ? { refreshToken: password } : { username, password };
}
