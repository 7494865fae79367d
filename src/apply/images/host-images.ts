import { type Commands, hasCheckableSum, type Uninstall } from '../../host/installer.js';
import type { Machine } from '../../host/machine.js';
import type { FileTree } from '../../image/file-tree.js';
import { isSiteVariable } from '../../image/installed-rootfs.js';
import { hookCommand, mergedLabels } from '../../image/render/commands.js';
import { imageEnv } from '../../image/render/env.js';
import type { UnpackedImage } from '../../image/store.js';
import type { Hook, Variables } from '../../model/image.js';
import type { ClusterRecord } from '../../model/record.js';
import { deliver } from '../deliver.js';
import type { StepContext } from '../step-context.js';
import { uploadCounter } from '../transfer.js';
import { dataFolderOf, type Named, rootfsFolderOf } from './folders.js';
import { type FoundImages, unpackForHost, unpackForRegistry } from './unpack.js';

export function hooksOf(labels: Variables, env: Variables, cluster: Named, ...hooks: Hook[]): Commands {
  const lines = hooks.flatMap((hook) => hookCommand(labels, hook) ?? []);
  return { folder: `${rootfsFolderOf(cluster)}/scripts`, env, lines };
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
  readonly images: readonly UnpackedImage[];

  private constructor(
    private readonly context: StepContext,
    readonly machine: Machine,
    private readonly found: FoundImages,
    private readonly architecture: string,
  ) {
    const { desired } = context.session;
    const listed = desired.hosts.find(({ address }) => address === context.label.host);
    const roles = listed?.role === 'spare' ? ['node'] : (listed?.roles ?? [context.host.role]);
    this.images = found.images;
    const flags = { ...envFromSealos(found.images, context.record), ...desired.commandEnv };
    this.env = imageEnv(
      found.images.map(({ info }) => info),
      { flags, host: listed?.env ?? desired.env, roles },
    );
    this.rootfs = rootfsFolderOf(context.record);
  }

  static async open(references: readonly string[], context: StepContext): Promise<HostImages> {
    const { machine, facts } = await context.inspect();
    const { architecture = 'amd64' } = facts;
    return new HostImages(context, machine, await unpackForHost(references, architecture, context), architecture);
  }

  get labels(): Variables {
    return mergedLabels(this.images.map(({ info }) => info));
  }

  /** The images whose containers are to be sent to a registry. */
  unpackForRegistry(references: readonly string[]): Promise<UnpackedImage[]> {
    return unpackForRegistry(references, this.architecture, this.context);
  }

  hooks(...hooks: Hook[]): Commands {
    return hooksOf(this.labels, this.env, this.context.record, ...hooks);
  }

  /** Only the step that sends it needs the warnings. */
  async rootfsTree(warn?: (text: string) => void): Promise<FileTree> {
    const { rootfsTree } = await import('../../image/render/trees.js');
    if (warn) this.found.member?.warnOfOtherEnv();
    return rootfsTree(this.images, { configs: this.context.session.desired.configs, env: this.env, warn });
  }

  /** Sends only what the host lacks, which is also how an upload that was cut short resumes. */
  async send(tree: FileTree, folder: string): Promise<void> {
    const { machine, context } = this;
    const { tarOf } = await import('../../image/tar-stream.js');
    const present = await machine.installer.findPresent(folder, tree);
    const missing = tree.filter(({ path }) => !present.has(path));
    await this.found.member?.download(missing);
    const upload = async (except: ReadonlySet<string>, onProgress: () => void): Promise<void> => {
      const tar = tarOf(tree, ({ path }) => !present.has(path) && !except.has(path));
      const content = uploadCounter(tar.bytes, onProgress, context)(tar.open());
      await machine.installer.unpack(folder, dataFolderOf(context.record), { bytes: tar.bytes, content });
      context.log(`Sent ${tar.bytes} bytes to ${folder}, which had ${present.size} of its files.`);
    };
    await deliver({ machine, folder, files: missing.filter(hasCheckableSum), upload }, context);
  }
}

/** What was given as `sealos run --env` is in no Clusterfile. A later rootfs image inherits what describes the site. */
function envFromSealos(images: readonly UnpackedImage[], { sealosMounts = [] }: ClusterRecord): Variables {
  const entries = sealosMounts.flatMap(({ imageName, env = {} }) => {
    const image = images.find(({ info }) => info.reference === imageName);
    if (image?.isRendered) return [];
    return Object.entries(env).filter(([name]) => image !== undefined || isSiteVariable(name));
  });
  return Object.fromEntries(entries);
}
