import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { Lab } from '../../../../tools/lab/lab.js';
import { Site } from '../../../../tools/lab/site.js';
import { create } from '../manifests.js';
import { serveGrpc } from './grpc.js';

export const DRIVER = 'disks.test';
export const OTHER_DRIVER = 'shares.test';
const DRIVERS = [DRIVER, OTHER_DRIVER];
export const FINALIZER = 'external-attacher/test';

/** The least that is a CSI driver: an attacher, and a node plugin that mounts an empty tmpfs for each volume. */
export class TestDriver {
  private readonly plugins = new Map<string, () => void>();
  private stopWatching?: () => void;
  private readonly jammed = new Set<string>();
  private readonly slowed = new Set<string>();
  private readonly attachments = new Map<string, object>();

  constructor(
    private readonly lab: Lab,
    private readonly master: number,
  ) {}

  async start(workers: number[]) {
    await create(
      this.lab,
      ...DRIVERS.map((name) => ({ apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', metadata: { name }, spec: {} })),
    );
    await Promise.all(workers.map((n) => this.startPlugins(n)));
    this.watchAttachments();
  }

  /** Also for a host that is Ready again after a boot: its kubelet tries each socket only once, before it has an API. */
  async startPlugins(n: number) {
    await Promise.all(DRIVERS.map((name) => this.servePlugin(n, name)));
  }

  /** The volume does not detach until `unjam`. */
  jam(volume: string) {
    this.jammed.add(volume);
  }

  async unjam() {
    this.jammed.clear();
    await Promise.all([...this.attachments.values()].map((attachment) => this.reconcile(attachment)));
  }

  /** From now on the volume takes five seconds to attach. */
  slow(volume: string) {
    this.slowed.add(volume);
  }

  stop() {
    this.stopWatching?.();
    for (const stop of this.plugins.values()) stop();
  }

  /** Hosts have no Node.js, so the plugin runs here, on a socket in the host's disk. */
  private async servePlugin(n: number, name: string) {
    this.plugins.get(`${n} ${name}`)?.();
    const folder = join(new Site(this.lab.name).disk(n), 'var/lib/kubelet/plugins_registry');
    mkdirSync(folder, { recursive: true });
    const onHost = (script: string) => this.lab.sh(n, script).then(() => ({}));
    const stop = await serveGrpc(join(folder, name), {
      GetInfo: () => ({ 1: 'CSIPlugin', 2: name, 4: '1.0.0' }),
      NotifyRegistrationStatus: () => ({}),
      NodeGetInfo: () => ({ 1: `h${n}` }),
      NodeGetCapabilities: () => ({}),
      NodePublishVolume: ({ 1: volume, 4: target }) =>
        onHost(`mkdir -p ${target}; mountpoint -q ${target} || mount -t tmpfs csi-${volume} ${target}`),
      NodeUnpublishVolume: ({ 2: target }) => onHost(`umount ${target}; rm -df ${target}`),
    });
    this.plugins.set(`${n} ${name}`, stop);
  }

  private watchAttachments() {
    const watch = this.lab.sh(this.master, `exec kubectl get volumeattachments --watch -o jsonpath='{@}{"\\n"}'`, {
      reject: false,
    });
    this.stopWatching = () => watch.kill();
    createInterface({ input: watch.stdout }).on('line', (line) => {
      const attachment = JSON.parse(line);
      this.attachments.set(attachment.metadata.name, attachment);
      void this.reconcile(attachment);
    });
  }

  private async reconcile({ metadata, spec, status }) {
    // An attachment that has gone meanwhile needs nothing more.
    const patch = (change: object, ...flags: string[]) =>
      this.lab
        .kubectl(
          this.master,
          'patch',
          'volumeattachment',
          metadata.name,
          '--type=merge',
          '-p',
          JSON.stringify(change),
          ...flags,
        )
        .catch(() => undefined);
    const setFinalizers = (finalizers: string[]) => patch({ metadata: { uid: metadata.uid, finalizers } });

    const volume = spec.source.persistentVolumeName;
    if (metadata.deletionTimestamp) {
      if (!this.jammed.has(volume)) await setFinalizers([]);
    } else if (!metadata.finalizers) await setFinalizers([FINALIZER]);
    else if (!status.attached) {
      if (this.slowed.has(volume)) await sleep(5000);
      await patch({ status: { attached: true } }, '--subresource=status');
    }
  }
}
