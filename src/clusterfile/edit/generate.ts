import { stringify } from 'yaml';
import type { Role } from '../../model/desired.js';
import type { Variables } from '../../model/image.js';
import type { Login } from '../../model/login.js';
import type { SshFields } from '../read/cluster-shape.js';
import { API_VERSIONS } from '../read/documents.js';
import { toSshFields } from '../read/login.js';
import { parseClusterfile } from '../read/read.js';
import { ROLES } from '../read/roles.js';
import { WRITING_STYLE } from '../yaml/splice.js';

interface HostSpec {
  readonly endpoint: string;
  readonly role: Role;
  readonly otherRoles?: readonly string[];
  readonly login?: Login;
  readonly env?: Variables;
}

export interface ClusterfileSpec {
  readonly name: string;
  readonly images: readonly string[];
  readonly hosts: readonly HostSpec[];
  /** Becomes `spec.ssh`. A host's own login overrides it field by field. */
  readonly login?: Login;
  readonly env?: Variables;
  readonly command?: readonly string[];
  /** Further documents, each with its apiVersion and kind. */
  readonly documents?: readonly object[];
}

interface Group {
  readonly roles: readonly string[];
  readonly ips: string[];
  readonly env?: readonly string[];
  readonly ssh?: SshFields;
}

/** Throws a ClusterfileError rather than return a file that cannot be read. */
export function generateClusterfile(input: ClusterfileSpec): string {
  const { name, images, hosts, login, env = {}, command = [], documents = [] } = input;
  const ssh = toSshFields(login);
  const spec = {
    image: unlessEmpty(images),
    command: unlessEmpty(command),
    env: toEnvList(env),
    ssh: unlessEmpty(ssh),
    hosts: groupHosts(hosts, ssh),
  };
  const cluster = { apiVersion: API_VERSIONS.Cluster[0], kind: 'Cluster', metadata: { name }, spec };
  const text = [cluster, ...documents].map((document) => stringify(document, WRITING_STYLE)).join('---\n');
  parseClusterfile(text, 'the generated Clusterfile');
  return text;
}

/** One group for each set of roles, login and env, masters first. A group says only what `spec.ssh` does not. */
function groupHosts(hosts: ClusterfileSpec['hosts'], shared: SshFields): Group[] {
  const groups = new Map<string, Group>();
  for (const { endpoint, role, otherRoles = [], login, env = {} } of hosts.toSorted(
    (a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role),
  )) {
    const own = Object.entries(toSshFields(login)).filter(([key, value]) => shared[key as keyof SshFields] !== value);
    const roles = [role, ...otherRoles];
    const key = JSON.stringify([roles, own, env]);
    const group: Group = groups.get(key) ?? {
      roles,
      ips: [],
      env: toEnvList(env),
      ssh: unlessEmpty(Object.fromEntries(own)),
    };
    group.ips.push(endpoint);
    groups.set(key, group);
  }
  return [...groups.values()];
}

function toEnvList(env: Variables): string[] | undefined {
  return unlessEmpty(Object.entries(env).map((pair) => pair.join('=')));
}

function unlessEmpty<T extends object>(collection: T): T | undefined {
  return Object.keys(collection).length > 0 ? collection : undefined;
}
