import type { Document, KubeadmDocuments } from '../model/desired.js';
import type { Component, HostChange, PartStatus } from '../model/rollout.js';
import type { Shell } from '../model/shell.js';
import { minorOf } from '../model/version.js';
import type { Log, Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import { FILE_SCRIPTS, type FileOrder, fileValues, groupKubeletValues } from './files.js';
import { type KubeadmInput, phaseConfig } from './kubeadm/input.js';
import { upgradeConfigWithoutPulls, upgradeFlags } from './kubeadm/upgrade.js';
import { probeParts } from './parts.js';

/**
 * How a host gets the programs of the new version: by the operator's command, or from a folder that they were uploaded
 * to. After those of a rootfs `image`, only the kubelet may pull containers, since kubeadm would go past the image shim.
 */
export type UpgradeSource = { readonly version: string } & Readonly<
  { kind: 'prepared'; installCommand: string } | { kind: 'uploaded' | 'image'; folder: string }
>;

/** What else a new configuration writes, and its rollback puts back. What is absent stays as it is. */
export interface HostExtras {
  readonly files?: FileOrder;
  readonly groupKubelet?: Document;
  /** The text of the EncryptionConfiguration. An empty one deletes it. */
  readonly encryption?: string;
}

export const UPGRADE_MS = 1_800_000;
const RESTART_MS = 180_000;
const INSPECT_MS = 20_000;

/** Changes a joined host's version or configuration in place, inspects the result, and can roll the change back. */
export class Upgrader {
  constructor(
    private readonly runner: Runner,
    private readonly shell: Shell,
  ) {}

  /** The kubelet, and each part of the control plane that the host has. It needs no API. */
  async inspectParts(): Promise<PartStatus[]> {
    return probeParts(await this.inspect('list_parts'), this.shell);
  }

  async findMissing(paths: readonly string[]): Promise<string[]> {
    return (await this.inspect('list_missing', { paths })).split('\0').filter(Boolean);
  }

  /** The host keeps the old kubeadm until this has succeeded. */
  upgradeControlPlane(source: UpgradeSource, documents: KubeadmDocuments, isFirst: boolean, log: Log): Promise<void> {
    const values = { ...valuesOf(source, documents), change: 'kubeadm', is_first: isFirst };
    return this.job('kubeadm upgrade', 'upgrade_control_plane', values, UPGRADE_MS, log);
  }

  restoreKubeadm(log: Log): Promise<void> {
    return this.job('Putting the old kubeadm back', 'restore_kubeadm', { change: 'kubeadm' }, RESTART_MS, log);
  }

  /** The host keeps the old kubelet until the change `kubelet` is committed or rolled back. */
  upgradeKubelet(source: UpgradeSource, documents: KubeadmDocuments, isWorker: boolean, log: Log): Promise<void> {
    const values = { ...valuesOf(source, documents), change: 'kubelet', is_worker: isWorker };
    return this.job('Upgrading the kubelet', 'upgrade_kubelet', values, UPGRADE_MS, log);
  }

  /** Needs no API. The host rolls the change `configuration` back by itself, unless it is committed in time. */
  reconfigure(
    input: KubeadmInput,
    components: readonly Component[],
    undoAfterMs: number,
    log: Log,
    { files, groupKubelet, encryption }: HostExtras = {},
  ): Promise<void> {
    const values = {
      ...(files && fileValues(files)),
      ...(groupKubelet && groupKubeletValues(groupKubelet)),
      encryption_config: encryption,
      change: 'configuration',
      config: phaseConfig(input),
      with_etcd: components.includes('etcd'),
      with_control_plane: components.includes('control-plane'),
      with_kubelet: components.includes('kubelet'),
      undo_seconds: Math.ceil(undoAfterMs / 1000),
    };
    return this.job('Writing the configuration', 'reconfigure', values, RESTART_MS, log);
  }

  /** Fails if the host has rolled the change back already. */
  async commit(change: HostChange): Promise<void> {
    const commit = script(['control-plane', 'rollback'], { change }, 'lock_changes && commit');
    await this.runner.run('Confirming the change', commit);
  }

  rollBack(change: HostChange, log: Log): Promise<void> {
    return this.job('Rolling back', 'lock_changes && roll_back', { change }, RESTART_MS, log);
  }

  /** Stores the configuration in the ConfigMaps that joins and upgrades read. */
  uploadConfig(input: KubeadmInput, log: Log): Promise<void> {
    return this.upload('upload-config all', input, log);
  }

  uploadProxyConfig(input: KubeadmInput, log: Log): Promise<void> {
    return this.upload('addon kube-proxy', input, log);
  }

  async restartKubelet(): Promise<void> {
    await this.runner.run('Restarting the kubelet', 'systemctl restart kubelet');
  }

  private upload(phase: string, input: KubeadmInput, log: Log): Promise<void> {
    const call = `with_config kubeadm init phase ${phase}`;
    return this.job('Uploading the configuration', call, { config: phaseConfig(input) }, RESTART_MS, log);
  }

  private inspect(call: string, values: ScriptVariables = {}): Promise<string> {
    return this.runner.run('Inspection', script(['control-plane', 'parts'], values, call), { timeoutMs: INSPECT_MS });
  }

  private job(what: string, call: string, values: ScriptVariables, timeoutMs: number, log: Log): Promise<void> {
    return this.runner.job(what, script([...FILE_SCRIPTS, 'pull', 'upgrade'], values, call), timeoutMs, log);
  }
}

function valuesOf(source: UpgradeSource, documents: KubeadmDocuments): ScriptVariables {
  const { kind, version } = source;
  const readsConfig = minorOf(version) >= 31;
  return {
    version,
    folder: kind === 'prepared' ? '' : source.folder,
    install_command: kind === 'prepared' ? source.installCommand : '',
    flags: upgradeFlags(documents),
    config: kind === 'image' && readsConfig ? upgradeConfigWithoutPulls(documents) : '',
    through_shim: kind === 'image' && !readsConfig,
  };
}
