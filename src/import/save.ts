import type { DesiredCluster } from '../model/desired.js';
import type { RunHeader } from '../model/event.js';
import { Refusal } from '../model/problem.js';
import type { RecordFields } from '../model/record.js';
import { sharedDocuments } from '../plan/rollout/config-diff.js';
import type { ClusterFolder } from '../state/folder.js';
import { emptyRecord } from '../state/store.js';
import type { ImportedCluster } from './import.js';

export interface ImportedFile {
  readonly path: string;
  readonly desired: DesiredCluster;
  /** Absent for a file that is there already. */
  readonly write?: () => Promise<void>;
}

/** Records an imported cluster, with `file` as the Clusterfile last applied. */
export async function saveImport(
  found: ImportedCluster,
  folder: ClusterFolder,
  file: ImportedFile,
  header: RunHeader,
): Promise<void> {
  const { name } = folder;
  const lock = await folder.lock(header);
  try {
    const before = await folder.readRecord();
    if (before && before.hosts.size > 0) {
      const next = `Give it another name with -c. To import it afresh, first move ${folder.path} away.`;
      throw new Refusal({ code: 'already-recorded', message: `A cluster ${name} is on record already.`, next });
    }
    await file.write?.();

    const author = { who: header.who, folder: await folder.id(), at: new Date().toISOString() };
    const store = await folder.openStore(before ?? emptyRecord(name), { ...author, run: `import ${author.at}` });
    // The cluster's copy has the tombstones, and the lineage that teammates' records share.
    const shared = found.sharedRecord(await folder.findCipher(), store.record);
    if (shared) await store.replace({ ...shared, name });
    const fields = shared
      ? lackingIn(shared, found.fields)
      : { ...found.fields, documents: sharedDocuments(file.desired) };
    const put = found.hosts.map((host) => ({
      ...host,
      ...shared?.hosts.get(host.address),
      uninstall: host.uninstall,
      ...(host.hostKey !== '' && { logins: host.logins }),
    }));
    await store.change({ fields: { ...fields, clusterfile: file.path, applied: file.desired }, put });
    await store.close();
  } finally {
    await lock.release();
  }
}

/** The cluster's copy never has the mounts, and one that release 0.1.0 began has none of this. */
function lackingIn({ images, identity }: RecordFields, found: RecordFields): RecordFields {
  const certificatesExpire = identity?.certificatesExpire ?? found.identity?.certificatesExpire;
  return {
    sealosMounts: found.sealosMounts,
    images: images && { ...images, sealos: images.sealos ?? found.images?.sealos },
    identity: identity && { ...identity, certificatesExpire },
  };
}
