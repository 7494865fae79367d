import { gunzipSync, gzipSync } from 'node:zlib';
import { advice, muster } from '../model/advice.js';
import type { Login } from '../model/login.js';
import { OperatorError } from '../model/problem.js';
import type { ClusterRecord, HostRecord, RecordFields } from '../model/record.js';
import type { Cipher } from './cipher.js';
import { FORMAT, newerFormat } from './format.js';
import { check } from './schema/check.js';
import { sharedLogins, sharedRecord, versioned } from './schema/cluster-copy.js';

/** The data of the Secret: `record`, and for each state key that has written it, `logins.KEY-ID`. All in base64. */
export type ClusterCopyData = Readonly<Record<string, string>>;

const WHERE = 'kube-system/muster-state';
const MAX_BYTES = 256 * 2 ** 20;

/** These are never shared. The applied file and the mounts contain commands, and muster runs no command from the cluster copy. */
function localOnlyFields({ applied, clusterfile, kubeconfig, sealosMounts }: RecordFields): RecordFields {
  return { applied, clusterfile, kubeconfig, sealosMounts };
}

/** Logins encrypted with other keys are kept as they are. Ours are compressed together, because most are alike. */
export function encodeClusterCopy(
  record: ClusterRecord,
  cipher: Cipher,
  before: ClusterCopyData = {},
): ClusterCopyData {
  const { hosts, ...fields } = { ...record, ...localOnlyFields({}) };
  const all = [...hosts.values()];
  const shared = { format: FORMAT, ...fields, hosts: all.map(({ logins, fileEdit, uninstall, ...host }) => host) };
  const logins = all.map((host) => [host.address, host.logins.map(withoutReferences)]);
  return {
    ...before,
    record: gzipSync(JSON.stringify(shared)).toString('base64'),
    [`logins.${cipher.id}`]: cipher.encryptBytes(gzipSync(JSON.stringify(logins))).toString('base64'),
  };
}

/** The cluster copy, with the logins that our key decrypts and the fields that only the local copy has. */
export function decodeClusterCopy(
  data: ClusterCopyData,
  cipher: Cipher | undefined,
  ours: ClusterRecord,
): ClusterRecord {
  const copy = inflate(Buffer.from(data.record ?? '', 'base64'));
  const version = check(versioned, copy, unusable).format;
  if (version > FORMAT) throw newerFormat(`The Secret ${WHERE}`, version);
  const { format, hosts, ...fields } = check(sharedRecord, copy, unusable);

  const encrypted = cipher && data[`logins.${cipher.id}`];
  const decrypted = encrypted ? inflate(cipher.decryptBytes(Buffer.from(encrypted, 'base64'))) : [];
  const logins = new Map(check(sharedLogins, decrypted, unusable, ['logins']));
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
  return { ...fields, ...localOnlyFields(ours), hosts: new Map(withSecrets) };
}

function withoutReferences({ references, ...login }: Login): Login {
  return login;
}

function inflate(bytes: Buffer): unknown {
  try {
    return JSON.parse(gunzipSync(bytes, { maxOutputLength: MAX_BYTES }).toString()) as unknown;
  } catch {
    throw unusable('it is not gzipped JSON');
  }
}

function unusable(why: string): OperatorError {
  return new OperatorError({
    code: 'corrupt-state',
    message: `The cluster's copy of the record, in the Secret ${WHERE}, is corrupt: ${why}. Nothing was changed.`,
    next: advice`To replace it, from a state folder that is up to date, run: ${muster('apply', '--trust-state', 'local')}`,
  });
}
