import type { Commands, Uninstall } from '../../host/installer.js';
import type { Machine } from '../../host/machine.js';
import type { FileTree } from '../../image/file-tree.js';
import { hookCommand, mergedLabels } from '../../image/render/commands.js';
import { imageEnv } from '../../image/render/env.js';
import type { UnpackedImage } from '../../image/store.js';
import type { Hook, ImageProgress, Variables } from '../../model/image.js';
import type { ClusterRecord } from '../../model/record.js';
import type { StepContext } from '../step-context.js';
import { progressBar } from '../transfer.js';

type Named = Pick<ClusterRecord, 'name' | 'images'>;

/** Where sealos puts a cluster's images, and where their scripts expect to be. An import under a new name moves nothing. */
export function dataFolderOf({ name, images }: Named): string {
  return `/var/lib/sealos/data/${images?.sealos?.name ?? name}`;
}

export function hooksOf(labels: Variables, env: Variables, cluster: Named, ...hooks: Hook[]): Commands {
  const lines = hooks.flatMap((hook) => hookCommand(labels, hook) ?? []);
  return { folder: `${dataFolderOf(cluster)}/rootfs/scripts`, env, lines };
}

export function uninstallOf(labels: Variables, env: Variables, cluster: Named): Uninstall {
  return {
    dataFolder: dataFolderOf(cluster),
    registryDomain: env.registryDomain ?? 'sealos.hub',
    registry: hooksOf(labels, env, cluster, 'clean-registry'),
    software: hooksOf(labels, env, cluster, 'clean-cri', 'clean'),
  };
}

/** Cluster images, unpacked for the architecture of a step's host and with that host's variables. */
export class HostImages {
  readonly env: Variables;
  readonly rootfs: string;

  private constructor(
    private readonly context: StepContext,
    readonly machine: Machine,
    readonly images: readonly UnpackedImage[],
    private readonly architecture: string,
  ) {
    const { desired } = context.session;
    const listed = desired.hosts.find(({ address }) => address === context.label.host);
    const roles = listed?.role === 'spare' ? ['node'] : (listed?.roles ?? [context.host.role]);
    this.env = imageEnv(
      images.map(({ info }) => info),
      { flags: desired.commandEnv, host: listed?.env ?? desired.env, roles },
    );
    this.rootfs = `${dataFolderOf(context.record)}/rootfs`;
  }

  static async open(references: readonly string[], context: StepContext): Promise<HostImages> {
    const machine = await context.connect();
    const { architecture = 'amd64' } = await machine.inspect(undefined, false);
    return new HostImages(context, machine, await unpack(references, architecture, context), architecture);
  }

  get labels(): Variables {
    return mergedLabels(this.images.map(({ info }) => info));
  }

  unpackAlso(references: readonly string[]): Promise<UnpackedImage[]> {
    return unpack(references, this.architecture, this.context);
  }

  hooks(...hooks: Hook[]): Commands {
    return hooksOf(this.labels, this.env, this.context.record, ...hooks);
  }

  async rootfsTree(): Promise<FileTree> {
    const { rootfsTree } = await import('../../image/render/trees.js');
    return rootfsTree(this.images, { configs: this.context.session.desired.configs, env: this.env });
  }

  /** Sends only what the host lacks, which is also how an upload that was cut short resumes. */
  async send(tree: FileTree, folder: string): Promise<void> {
    const { installer } = this.machine;
    const { tarOf } = await import('../../image/tar-stream.js');
    const present = await installer.findPresent(folder, tree);
    const tar = tarOf(tree, ({ path }) => !present.has(path));
    const { context } = this;
    async function* counted(): AsyncIterable<Uint8Array> {
      let sent = 0;
      for await (const chunk of tar.open() as AsyncIterable<Buffer>) {
        context.progress(`upload ${progressBar((sent += chunk.length), tar.bytes)}`);
        yield chunk;
      }
    }
    await installer.unpack(folder, dataFolderOf(context.record), { bytes: tar.bytes, content: counted() });
    context.log(`Sent ${tar.bytes} bytes to ${folder}, which had ${present.size} of its files.`);
  }
}

function unpack(references: readonly string[], architecture: string, context: StepContext): Promise<UnpackedImage[]> {
  const show = ({ phase, reference, doneBytes, totalBytes }: ImageProgress): void =>
    context.progress(`${phase} ${progressBar(doneBytes, totalBytes)} ${reference}`);
  return context.session.images.unpack(references, architecture, show);
}
