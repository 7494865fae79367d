import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { codeOf } from '../../util/error-code.js';
import { imageError } from '../errors.js';
import { fieldsOf, type JsonObject, parseJson } from '../json.js';

interface AuthFile {
  readonly path: string;
  /** The variable that names another in its place. */
  readonly variable: string;
}

/** Where `docker login` and `sealos login` keep logins, in the order in which they count. */
export function authFiles(): AuthFile[] {
  const { REGISTRY_AUTH_FILE, DOCKER_CONFIG, XDG_RUNTIME_DIR, XDG_CONFIG_HOME } = process.env;
  const docker = { path: join(DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json'), variable: 'DOCKER_CONFIG' };
  const ofSealos = (path: string): AuthFile => ({ path, variable: 'REGISTRY_AUTH_FILE' });
  if (REGISTRY_AUTH_FILE) return [ofSealos(REGISTRY_AUTH_FILE), docker];
  const runtime = XDG_RUNTIME_DIR ? join(XDG_RUNTIME_DIR, 'containers') : `/run/containers/${process.getuid?.()}`;
  const lasting = join(XDG_CONFIG_HOME || join(homedir(), '.config'), 'containers');
  return [docker, ...[runtime, lasting].map((folder) => ofSealos(join(folder, 'auth.json')))];
}

export async function readAuthFile({ path, variable }: AuthFile): Promise<JsonObject> {
  const unreadable = (why: string): Error =>
    imageError('image-docker-config', `Cannot read ${path}: ${why}.`, `Mend it, or name another in ${variable}.`);
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    // /run/containers is root's alone once root has used it.
    if (codeOf(error) === 'ENOENT' || (codeOf(error) === 'EACCES' && path.startsWith('/run/'))) return '';
    throw unreadable(codeOf(error) ?? 'unknown error');
  });
  const config = parseJson(text.trim() || '{}');
  if (config === undefined) throw unreadable('it is not JSON');
  return fieldsOf(config);
}
