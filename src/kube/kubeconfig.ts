import { parse } from 'yaml';
import type { ClusterIdentity } from '../model/record.js';
import type { ApiVip } from '../model/settings.js';
import type { TlsIdentity } from '../ssh/tunnel/https.js';
import { formatEndpoint } from '../util/address.js';

type Fields = Readonly<Record<string, string>>;

export function tlsIdentityFrom(kubeconfig: string): TlsIdentity {
  const { cluster, user } = parseKubeconfig(kubeconfig);
  const pem = (data = ''): string => Buffer.from(data, 'base64').toString();
  return {
    ca: pem(cluster['certificate-authority-data']),
    cert: pem(user['client-certificate-data']),
    key: pem(user['client-key-data']),
  };
}

/**
 * A master's admin.conf, with a server address that works outside the cluster and names that are safe to merge. With a
 * `person`, it has their credential in place of the administrator's.
 */
export function operatorKubeconfig(
  adminConf: string,
  name: string,
  { endpoint, apiPort }: ClusterIdentity,
  master: string,
  vip?: ApiVip,
  person?: { readonly name: string; readonly certificate: string; readonly key: string },
): object {
  const { cluster, user: admin } = parseKubeconfig(adminConf);
  const user = person
    ? { 'client-certificate-data': btoa(person.certificate), 'client-key-data': btoa(person.key) }
    : admin;
  const [userName, context] = person
    ? [`${name}-user-${person.name}`, `${person.name}@${name}`]
    : [`${name}-admin`, name];
  const shared = vip ? formatEndpoint(vip.address, apiPort) : endpoint;
  const server = `https://${shared ?? formatEndpoint(master, apiPort)}`;
  // The address that SSH uses need not be in the certificate, but this name always is.
  const serverName = shared === undefined && { 'tls-server-name': 'kubernetes' };
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { ...cluster, server, ...serverName } }],
    users: [{ name: userName, user }],
    contexts: [{ name: context, context: { cluster: name, user: userName } }],
    'current-context': context,
  };
}

function parseKubeconfig(kubeconfig: string): { cluster: Fields; user: Fields } {
  // A pretty error would quote the source, which holds the private key.
  const config = parse(kubeconfig, { prettyErrors: false }) as {
    clusters?: { cluster: Fields }[];
    users?: { user: Fields }[];
  };
  return { cluster: config.clusters?.[0]?.cluster ?? {}, user: config.users?.[0]?.user ?? {} };
}
