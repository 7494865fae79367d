import type { KubeadmDocuments } from '../model/desired.js';
import { patchesDir, pinnedEtcdTag } from '../model/kubeadm.js';
import type { Shell } from '../model/shell.js';
import { memberConfig, type JoinOrder } from './join-order.js';
import type { Log, Runner } from './runner.js';
import { script, type Values } from './script.js';

/** Where a host gets the programs of the new version: from an uploaded rootfs, or else by the operator's command. */
export interface Supply {
  readonly version: string;
  readonly rootfs?: string;
  readonly installCommand: string;
}

const UPGRADE_SECONDS = 1800;

/** Changes the version or the configuration of a member, in place. */
export class Upgrader {
  constructor(
    private readonly runner: Runner,
    readonly shell?: Shell,
  ) {}

  upgradeControlPlane(supply: Supply, documents: KubeadmDocuments, isFirst: boolean, log: Log): Promise<void> {
    // A pinned etcd keeps its image, so restarting it would be an outage for nothing.
    const flags = [
      ...patchFlags(documents),
      ...(pinnedEtcdTag(documents) === undefined ? [] : ['--etcd-upgrade=false']),
    ];
    return this.job('kubeadm upgrade', 'upgrade_control_plane', { ...valuesOf(supply), is_first: isFirst, flags }, log);
  }

  upgradeKubelet(supply: Supply, documents: KubeadmDocuments, isWorker: boolean, log: Log): Promise<void> {
    const values = { ...valuesOf(supply), is_worker: isWorker, flags: patchFlags(documents) };
    return this.job('Upgrading the kubelet', 'upgrade_kubelet', values, log);
  }

  uploadConfig(order: JoinOrder, withProxy: boolean, log: Log): Promise<void> {
    return this.job(
      'Uploading the configuration',
      'upload_config',
      { config: memberConfig(order), with_proxy: withProxy },
      log,
    );
  }

  reconfigureControlPlane(order: JoinOrder, log: Log): Promise<void> {
    return this.job('Rewriting the control plane', 'reconfigure_control_plane', { config: memberConfig(order) }, log);
  }

  reconfigureKubelet(documents: KubeadmDocuments, log: Log): Promise<void> {
    return this.job(
      "Rewriting the kubelet's configuration",
      'reconfigure_kubelet',
      { flags: patchFlags(documents) },
      log,
    );
  }

  async restartKubelet(): Promise<void> {
    await this.runner.run('Restarting the kubelet', 'systemctl restart kubelet');
  }

  private job(what: string, call: string, values: Values, log: Log): Promise<void> {
    return this.runner.job(what, script(['control-plane', 'upgrade'], values, call), UPGRADE_SECONDS, log);
  }
}

function valuesOf({ version, rootfs = '', installCommand }: Supply): Values {
  return { version, rootfs, install_command: installCommand };
}

function patchFlags(documents: KubeadmDocuments): string[] {
  const folder = patchesDir(documents);
  return folder === undefined ? [] : [`--patches=${folder}`];
}
