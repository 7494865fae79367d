import { isDigest } from './digest.js';
import { imageError, shown } from './errors.js';

export interface RemoteName {
  /** `host` or `host:port`. */
  readonly registry: string;
  readonly repository: string;
  /** A digest if the reference has one, else its tag. */
  readonly version: string;
}

export const DOCKER_HUB = 'registry-1.docker.io';

const DOCKER_HUB_ALIASES = ['docker.io', 'index.docker.io'];
const REGISTRY = /^(\[[0-9a-f:]+\]|[a-z0-9][a-z0-9.-]*)(:\d{1,5})?$/i;
const COMPONENT = /^[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const TRANSPORT = /^(oci|docker)-archive:/;

/** The path that a reference names, if it is one. Its spelling decides, so that a typo is never sent to a registry. */
export function archivePath(reference: string): string | undefined {
  const isPath = TRANSPORT.test(reference) || /^\.{0,2}\/|\.(tar|tar\.gz|tgz)$/.test(reference);
  return isPath ? reference.replace(TRANSPORT, '') : undefined;
}

/** Reads `[REGISTRY/]NAME[:TAG][@DIGEST]` as Docker does. */
export function parseReference(reference: string): RemoteName {
  const [, name = '', tag = 'latest', digest] = /^([^@]*?)(?::([^:/@]*))?(?:@(.*))?$/.exec(reference) ?? [];
  const components = name.split('/');
  const namesRegistry = components.length > 1 && /[.:]|^localhost$/.test(components[0] ?? '');
  const registry = canonicalRegistry((namesRegistry && components.shift()) || DOCKER_HUB);
  if (registry === DOCKER_HUB && components.length === 1) components.unshift('library');

  const isValid =
    REGISTRY.test(registry) &&
    URL.canParse(`https://${registry}`) &&
    components.every((component) => COMPONENT.test(component)) &&
    TAG.test(tag) &&
    (digest === undefined || isDigest(digest));
  if (!isValid) {
    throw imageError(
      'image-reference',
      // What precedes an @ may be a password.
      `"${shown(reference.replace(/^.*@/s, '…@'))}" is not an image reference.`,
      'Write [REGISTRY/]NAME[:TAG][@sha256:DIGEST] with the name in lower case, or the path of a .tar file.',
    );
  }
  return { registry, repository: components.join('/'), version: digest ?? tag };
}

export function canonicalRegistry(host: string): string {
  const lowered = host.toLowerCase();
  return DOCKER_HUB_ALIASES.includes(lowered) ? DOCKER_HUB : lowered;
}

/** The name that containerd gives an image: with its registry, and with only its digest if it has one. */
export function fullImageName(reference: string): string {
  const { registry, repository, version } = parseReference(reference);
  return `${registry === DOCKER_HUB ? 'docker.io' : registry}/${repository}${isDigest(version) ? '@' : ':'}${version}`;
}

/** What the cache remembers a tag under. */
export function tagKey(reference: string): string {
  const { registry, repository, version } = parseReference(reference);
  return `${registry}/${repository}:${version}`;
}

/** The full names that a reference may have on this machine. sealos puts `localhost/` before one that it has built. */
export function localNames(reference: string): string[] {
  const name = fullImageName(reference);
  const namesNoRegistry = name.startsWith('docker.io/') && !/^[^/]*\.[^/]*\//.test(reference);
  return namesNoRegistry ? [fullImageName(`localhost/${reference}`), name] : [name];
}

/** Whether two references are spellings of one name, as `labring/helm:v3` and `docker.io/labring/helm:v3` are. */
export function isSameName(a: string, b: string): boolean {
  if (a === b || archivePath(a) !== undefined || archivePath(b) !== undefined) return a === b;
  try {
    return localNames(a).some((name) => localNames(b).includes(name));
  } catch {
    return false;
  }
}

/** As of an image and its copy in another registry. */
export function isSameRepositoryTag(a: string, b: string): boolean {
  const pathOf = (name: string): string => name.replace(/^([^/]*[.:][^/]*|localhost)\//, '');
  return [a, b].every((name) => archivePath(name) === undefined) && pathOf(a) === pathOf(b);
}
