import { createHash } from 'node:crypto';
import { readTextFile, rewriteTextFile } from '../clusterfile/file.js';
import type { DesiredCluster } from '../model/desired.js';
import { messageOf } from '../model/problem.js';
import type { FileEdit } from '../model/record.js';
import { list } from '../model/words.js';
import type { Workspace } from './workspace.js';

export interface Edit {
  /** The Clusterfile as it will read. */
  readonly applied: DesiredCluster;
  readonly change: (text: string, path: string) => string;
  /** What the operator is told of it. */
  readonly said: string;
}

export function without(desired: DesiredCluster, addresses: readonly string[]): DesiredCluster {
  return { ...desired, hosts: desired.hosts.filter(({ address }) => !addresses.includes(address)) };
}

/**
 * Puts on record that these hosts are to go, and edits the Clusterfile to match. The record comes first: a file that
 * still lists them, because we could not edit it or were killed, is then blocked for them instead of obeyed.
 */
export async function withdraw(
  { session: { store }, known, terminal }: Workspace,
  addresses: readonly string[],
  edit: Edit,
): Promise<void> {
  const hosts = addresses.flatMap((address) => store.record.hosts.get(address) ?? []);
  const others = (store.record.withdrawn ?? []).filter(
    ({ address }) => !hosts.some((host) => host.address === address),
  );
  const withdrawn = (editedFile?: string): typeof others => [
    ...others,
    ...hosts.map(({ address, name }) => ({ address, name, editedFile })),
  ];
  await store.change({ fields: { applied: edit.applied, withdrawn: withdrawn() } });

  try {
    if (known.file === undefined) throw new Error('The Clusterfile cannot be read.');
    const { text, encoding } = await readTextFile(known.file);
    const after = edit.change(text, known.file);
    const fileEdit = { path: known.file, before: text, digestAfter: digestOf(after) };
    if (after !== text) await rewriteTextFile(known.file, { text: after, encoding });
    await store.change({
      fields: { withdrawn: withdrawn(known.file) },
      put: after === text ? [] : hosts.map((host) => ({ ...host, fileEdit })),
    });
    if (after !== text) terminal.say(`Edited ${known.file}: ${edit.said}.`);
  } catch (error) {
    terminal.warn(
      `${messageOf(error)} Take ${list(addresses)} out of it yourself: until then, apply is blocked for that entry.`,
    );
  }
}

/** Returns whether the file is back as it was. One that has been changed since our edit is left alone. */
export async function undoEdit({ path, before, digestAfter }: FileEdit): Promise<boolean> {
  const file = await readTextFile(path).catch(() => undefined);
  if (!file || digestOf(file.text) !== digestAfter) return file?.text === before;
  await rewriteTextFile(path, { ...file, text: before });
  return true;
}

function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
