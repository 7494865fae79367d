import { gunzipSync, gzipSync } from 'node:zlib';
import type { Login } from '../model/login.js';
import type { ClusterFields, ClusterRecord, HostRecord } from '../model/record.js';
import { corrupt, FORMAT, newerFormat } from './format.js';
import type { Seal } from './seal.js';

/** The data of the Secret: `record`, and for each state key that has written it, `logins.KEY-ID`. All in base64. */
export type MirrorData = Readonly<Record<string, string>>;

const WHERE = 'kube-system/muster-state';
const MAX_BYTES = 256 * 2 ** 20;

/** These stay with their operator. The applied file has commands in it, and no command is run from shared state. */
function ownFields({ applied, clusterfile, kubeconfig }: ClusterFields): ClusterFields {
  return { applied, clusterfile, kubeconfig };
}

/** Logins that other keys sealed are carried along, unread. They are compressed together, since most are alike. */
export function toMirror(record: ClusterRecord, seal: Seal, before: MirrorData = {}): MirrorData {
  const { hosts, ...fields } = { ...record, ...ownFields({}) };
  const all = [...hosts.values()];
  const shared = { format: FORMAT, ...fields, hosts: all.map(({ logins, fileEdit, uninstall, ...host }) => host) };
  const logins = all.map((host) => [host.address, host.logins.map(withoutReferences)]);
  return {
    ...before,
    record: gzipSync(JSON.stringify(shared)).toString('base64'),
    [`logins.${seal.id}`]: seal.closeBytes(gzipSync(JSON.stringify(logins))).toString('base64'),
  };
}

/** The cluster's copy, with the logins that our key opens, and with what only our own copy has. */
export function fromMirror(data: MirrorData, seal: Seal | undefined, ours: ClusterRecord): ClusterRecord {
  type Shared = Omit<ClusterRecord, 'hosts'> & { format: number; hosts: Omit<HostRecord, 'logins'>[] };
  const { format, hosts, ...fields } = inflate(Buffer.from(data.record ?? '', 'base64')) as Shared;
  if (format > FORMAT) throw newerFormat(`The Secret ${WHERE}`, format);
  if (!Array.isArray(hosts) || typeof fields.serial !== 'number') throw corrupt(WHERE, 'it holds no record');

  const sealed = seal && data[`logins.${seal.id}`];
  const logins = new Map(sealed ? (inflate(seal.openBytes(Buffer.from(sealed, 'base64'))) as [string, Login[]][]) : []);
  const withSecrets = hosts.map((host): [string, HostRecord] => {
    const own = ours.hosts.get(host.address);
    const shared = logins.get(host.address)?.map(withoutReferences) ?? [];
    return [
      host.address,
      {
        ...host,
        logins: shared.length > 0 ? shared : (own?.logins ?? []),
        fileEdit: own?.fileEdit,
        uninstall: own?.uninstall,
      },
    ];
  });
  return { ...fields, ...ownFields(ours), hosts: new Map(withSecrets) };
}

function withoutReferences({ references, ...login }: Login): Login {
  return login;
}

function inflate(bytes: Buffer): unknown {
  try {
    return JSON.parse(gunzipSync(bytes, { maxOutputLength: MAX_BYTES }).toString()) as unknown;
  } catch {
    throw corrupt(WHERE, 'it does not unpack');
  }
}
