import { createHash } from 'node:crypto';
import { withAndWithoutBom } from '../clusterfile/encoding.js';
import type { DesiredCluster } from '../model/desired.js';
import { messageOf } from '../model/problem.js';
import type { FileEdit, HostRecord } from '../model/record.js';
import { withHostsListed } from '../plan/inventory/wanted-hosts.js';
import { formatList } from '../util/words.js';
import type { ClusterfileAccess, CommandContext } from './context.js';

interface ClusterfileEdit {
  /** The Clusterfile as it will read. */
  readonly applied: DesiredCluster;
  readonly change: (text: string, path: string) => string;
  /** The edit in words, for the operator. */
  readonly description: string;
}

/**
 * Records that these hosts are being removed, and edits the Clusterfile to match. The record is written first: if the
 * edit fails or the run is killed, the next apply refuses the hosts that are still listed, and does not join them again.
 */
export async function recordRemoval(
  { session: { store }, cluster, operator, files }: CommandContext,
  addresses: readonly string[],
  edit: ClusterfileEdit,
): Promise<void> {
  const hosts = addresses.flatMap((address) => store.record.hosts.get(address) ?? []);
  const earlier = store.record.withdrawn ?? [];
  // A host that has never joined is noted too, or a second run would not know it once the file is edited.
  const noted = addresses.filter(
    (each) => store.record.hosts.has(each) || !earlier.some(({ address }) => address === each),
  );
  const others = earlier.filter(({ address }) => !noted.includes(address));
  const withdrawn = (editedFile?: string): typeof others => [
    ...others,
    ...noted.map((address) => ({ address, name: store.record.hosts.get(address)?.name ?? address, editedFile })),
  ];
  await store.change({ fields: { applied: edit.applied, withdrawn: withdrawn() } });

  try {
    if (cluster.file === undefined) throw new Error('The Clusterfile cannot be read.');
    const before = await files.read(cluster.file);
    const after = edit.change(before, cluster.file);
    const fileEdit = { path: cluster.file, before, digestAfter: digestOf(after) };
    if (after !== before) await files.write(cluster.file, after);
    await store.change({
      fields: { withdrawn: withdrawn(cluster.file) },
      put: after === before ? [] : hosts.map((host) => ({ ...host, fileEdit })),
    });
    if (after !== before) operator.say(`Edited ${cluster.file}: ${edit.description}.`);
  } catch (error) {
    operator.warn(
      `${messageOf(error)} Take ${formatList(addresses)} out of it yourself: until then, apply is blocked for that entry.`,
    );
  }
}

/** Reverses `recordRemoval`, for hosts whose removal is cancelled. */
export async function undoRemoval(
  { cluster, session: { store }, operator, files }: CommandContext,
  hosts: readonly HostRecord[],
): Promise<void> {
  const withdrawn = store.record.withdrawn?.filter(({ address }) => !hosts.some((host) => host.address === address));
  await store.change({
    fields: { withdrawn, applied: withHostsListed(cluster.record.applied ?? cluster.desired, hosts) },
  });

  for (const { address, name, role, fileEdit } of hosts) {
    if (
      cluster.file !== undefined &&
      cluster.desired.hosts.some((host) => host.address === address && host.role === role)
    )
      continue;
    if (fileEdit && (await undoEdit(fileEdit, files)))
      operator.say(`Edited ${fileEdit.path}: ${address} is back in it.`);
    else
      operator.warn(
        `Put ${address} back in the Clusterfile with the role ${role}, or the next apply removes ${name} again.`,
      );
  }
}

/** Returns whether the file is back as it was. One that has been changed since our edit is left alone. */
async function undoEdit({ path, before, digestAfter }: FileEdit, files: ClusterfileAccess): Promise<boolean> {
  const text = await files.read(path).catch(() => undefined);
  const forms = text === undefined ? [] : withAndWithoutBom(text);
  if (!forms.some((form) => digestOf(form) === digestAfter)) return forms.includes(before);
  await files.write(path, before);
  return true;
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
