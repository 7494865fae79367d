import { imageError, shown } from '../errors.js';
import { fieldsOf, type JsonObject, parseJson, textOf } from '../json.js';
import { canonicalRegistry, DOCKER_HUB, type RemoteName } from '../reference.js';
import { authFiles, readAuthFile } from './auth-files.js';

export type Credentials = Readonly<{ username: string; password: string } | { refreshToken: string }>;

export type StoredLogin = Readonly<{ credentials: Credentials; file: string }>;

const DOCKER_HUB_KEY = 'https://index.docker.io/v1/';

/** A helper may wait for the operator to unlock a keychain. */
const HELPER_TIMEOUT_MS = 60_000;

/** The login that `docker login` or `sealos login` stored for a repository, if any, and the file that has it. */
export async function findLogin({ registry, repository }: RemoteName): Promise<StoredLogin | undefined> {
  // sealos can keep a login for a part of a registry. The longest part counts.
  const scopes = repository
    .split('/')
    .map((_, index, all) => [registry, ...all.slice(0, all.length - index)].join('/'));
  for (const file of authFiles()) {
    const config = await readAuthFile(file);
    const helper = textOf(entryFor(registry, config.credHelpers)) ?? textOf(config.credsStore);
    const entry = [...scopes, registry].map((scope) => entryFor(scope, config.auths)).find(Boolean);
    const credentials = (helper && (await askHelper(helper, registry))) || readEntry(fieldsOf(entry));
    if (credentials) return { credentials, file: file.path };
  }
  return undefined;
}

/** Keys are hosts, perhaps with a path, or URLs as older versions of Docker wrote them. */
function entryFor(scope: string, table: unknown): unknown {
  const scopeOf = (key: string): string =>
    key
      .replace(/^https?:\/\//, '')
      .replace(/\/(v[12]\/?)?$/, '')
      .replace(/^[^/]+/, canonicalRegistry);
  return Object.entries(fieldsOf(table)).find(([key]) => scopeOf(key) === scope)?.[1];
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
