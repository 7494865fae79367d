import { existsSync } from 'node:fs';
import type { ClusterfileSpec } from '../clusterfile/edit/generate.js';
import { DEFAULT_USER, type Login } from '../model/login.js';
import type { HostRecord } from '../model/record.js';
import type { ImportHints } from './hints.js';

/** sealos adds these by itself, and nothing reads them. */
const ARCHITECTURES = ['amd64', 'arm64'];

/** The hosts of the Clusterfile. Their logins have no secrets, and what all of them share is written once. */
export function outlineHosts(
  records: readonly HostRecord[],
  { listed, outline }: ImportHints,
): Pick<ClusterfileSpec, 'hosts' | 'login'> {
  const hosts = records.map(({ address, role, logins }) => {
    const { roles = [], env = {} } = listed.find((host) => host.address === address) ?? {};
    return {
      endpoint: address,
      role,
      login: withoutDefaults(logins[0] ?? {}),
      otherRoles: roles.filter((each) => ![...ARCHITECTURES, 'master', 'node'].includes(each)),
      env: Object.fromEntries(Object.entries(env).filter(([name, value]) => outline?.env?.[name] !== value)),
    };
  });
  const shared = Object.entries(hosts[0]?.login ?? {}).filter(([key, value]) =>
    hosts.every(({ login }) => login[key as keyof Login] === value),
  );
  return { hosts, login: Object.fromEntries(shared) };
}

/** sealos records ~/.ssh/id_rsa whether or not there is such a key. */
function withoutDefaults({ user, port, keyPath, proxyJump }: Login): Login {
  return {
    user: user === DEFAULT_USER ? undefined : user,
    port: port === 22 ? undefined : port,
    keyPath: keyPath !== undefined && existsSync(keyPath) ? keyPath : undefined,
    proxyJump,
  };
}
