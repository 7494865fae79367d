import type { Document, KubeadmDocuments } from '../model/desired.js';
import { formatMode, type PlacedFile } from '../model/files.js';
import { patchesDir } from '../model/kubeadm.js';
import type { FileWork } from '../model/rollout.js';
import type { FileSettings } from '../model/settings.js';
import type { Log, Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';

/** A plan's work on the files, with the files that the host should have. */
export interface FileOrder extends FileWork {
  readonly wanted: readonly FileSettings[];
}

export const FILE_SCRIPTS = ['control-plane', 'rollback', 'undo', 'files'];

const PATCHES = '/var/lib/muster/patches';
const PLACE_MS = 180_000;

/** Gives a host the Clusterfile's files, and its group's kubelet settings. */
export class Files {
  constructor(private readonly runner: Runner) {}

  /** With no way back: for a host that has not joined, or for files that restart nothing. It restarts only units. */
  async place(order: FileOrder, log: Log): Promise<void> {
    const call = 'lock_changes && update_files && restart_units "${restarts[@]}"';
    await this.runner.job('Writing the files', script(FILE_SCRIPTS, fileValues(order), call), PLACE_MS, log);
  }

  /** For a host that is about to join. Later changes are noted as part of a rollout. */
  async noteKubelet(settings: Document): Promise<void> {
    const call = 'write_or_delete "$GROUP_KUBELET" "$group_kubelet"';
    await this.runner.run("Noting the kubelet's settings", script(FILE_SCRIPTS, groupKubeletValues(settings), call));
  }

  /** Returns the documents with which kubeadm puts these settings over the cluster's, on this host alone. */
  async patchKubelet(documents: KubeadmDocuments, settings: Document): Promise<KubeadmDocuments> {
    const values = {
      patches_dir: PATCHES,
      own_patches: patchesDir(documents) ?? '',
      kubelet_patch: JSON.stringify(settings),
    };
    await this.runner.run("Writing the kubelet's patch", script(FILE_SCRIPTS, values, 'gather_patches'));
    const patches = { directory: PATCHES };
    return { ...documents, init: { ...documents.init, patches }, join: { ...documents.join, patches } };
  }

  /** The first of these units that has failed, or has been started again, since we restarted it. */
  async findFailedUnit(restarts: readonly string[]): Promise<string | undefined> {
    const text = script(FILE_SCRIPTS, { restarts }, 'failed_units "${restarts[@]}"');
    return (await this.runner.run('Inspection', text)).split('\n').find(Boolean);
  }
}

export function fileValues({ files, restarts, wanted }: FileOrder): ScriptVariables {
  const removed = files.filter(({ change }) => change === 'remove').map(({ path }) => path);
  const written = wanted.filter((file) => files.some(({ path }) => path === file.path));
  return {
    with_files: true,
    removed,
    paths: written.map(({ path }) => path),
    contents: written.map(({ content }) => content),
    modes: written.map(({ mode }) => formatMode(mode)),
    owners: written.map(({ owner }) => owner),
    listed_restarts: written.map(({ restart }) => restart.join()),
    restarts,
    // A unit's own file may be among them.
    may_be_gone: removed.length > 0,
  };
}

export function groupKubeletValues(settings: Document): ScriptVariables {
  return { group_kubelet: Object.keys(settings).length > 0 ? JSON.stringify(settings) : '' };
}

/** Parses a `file` line of `facts.sh`. */
export function parsePlacedFile(line: string): PlacedFile {
  const [path = '', restart = '', origin, sha256, mode = '', user = '', group = ''] = line.split(' ');
  return {
    path,
    restart: restart.split(',').filter(Boolean),
    hasOriginal: origin === 'replaced',
    found: sha256
      ? { sha256, mode: Number.parseInt(mode, 8), user: user.split(':'), group: group.split(':') }
      : undefined,
  };
}

/** A note that is damaged counts as none, so the settings are written again. */
export function parseGroupKubelet(json: string | undefined): Document | undefined {
  try {
    return (JSON.parse(json ?? 'null') as Document | null) ?? undefined;
  } catch {
    return undefined;
  }
}
