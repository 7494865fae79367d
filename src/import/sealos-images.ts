import { rootfsFolderOf } from '../apply/images/folders.js';
import { uninstallOf } from '../apply/images/host-images.js';
import { uninstallScript } from '../host/installer.js';
import type { FileTree } from '../image/file-tree.js';
import { describeInstalledRootfs } from '../image/installed-rootfs.js';
import { lvscareIn } from '../image/render/commands.js';
import type { DesiredCluster } from '../model/desired.js';
import type { ImageInfo, Variables } from '../model/image.js';
import type { HostRecord, InstalledImages, RecordFields } from '../model/record.js';
import type { SealosMount } from '../model/sealos.js';
import { formatList } from '../util/words.js';

/** What can be learnt of the images besides what sealos has recorded. */
export interface ImageClues {
  readonly runningVersion: string;
  /** An image that is on this machine. */
  findLocal(reference: string): Promise<ImageInfo | undefined>;
  /** The files in this folder on the first master that has them. */
  readRootfs(folder: string): Promise<{ address: string; files: FileTree } | undefined>;
}

export interface Installed {
  readonly fields: RecordFields;
  readonly hosts: readonly HostRecord[];
  readonly warnings: readonly string[];
}

/** Records what sealos has installed, so that nothing runs again, and a host that leaves gets its clean hooks. */
export async function withSealosImages(
  cluster: DesiredCluster,
  recorded: readonly SealosMount[],
  hosts: readonly HostRecord[],
  clues: ImageClues,
): Promise<Installed> {
  const local = (await Promise.all(cluster.images.map((image) => clues.findLocal(image)))).flatMap(
    (info) => info ?? [],
  );
  const known = [...recorded, ...local.map(toMount)];
  const { rootfs, patches, applications } = sortImages(cluster.images, known);
  const reference = rootfs.at(-1);
  if (reference === undefined) return { fields: {}, hosts, warnings: [] };

  const images = [reference, ...patches];
  const [base, ...rest] = images.map((image) => known.find(({ imageName }) => imageName === image));
  const mount = base && recorded.includes(base) ? base : await mountFromHost(reference, base, cluster, clues);
  const system = [mount, ...rest].flatMap((each) => each ?? []);
  const merged = (field: 'labels' | 'env'): Variables =>
    Object.fromEntries(system.flatMap((each) => Object.entries(each[field] ?? {})));
  const labels = merged('labels');
  const env = { ...merged('env'), ...cluster.env };

  const withRole = cluster.hosts.filter(({ roles }) => roles.includes('registry'));
  const registryHosts = (withRole.length > 0 ? withRole : cluster.hosts.filter(isMaster).slice(0, 1)).flatMap(
    ({ address }) => hosts.find((host) => host.address === address) ?? [],
  );
  const uninstallFor = (host: HostRecord): string => {
    const own = { ...env, ...cluster.hosts.find(({ address }) => address === host.address)?.env };
    const begun = registryHosts.includes(host) ? ['registry', 'software'] : ['software'];
    return uninstallScript(uninstallOf(labels, own, { name: cluster.name }), begun);
  };

  const installed: InstalledImages = {
    rootfs: { reference, version: labels.version ?? clues.runningVersion },
    patches,
    applications,
    superseded: rootfs.slice(0, -1),
    lvscare: cluster.controlPlaneEndpoint === undefined ? lvscareIn(labels, env) : undefined,
    digests: Object.fromEntries(local.map((info) => [info.reference, info.contentDigest])),
    sealos: { name: cluster.name, references: cluster.images },
  };
  const [holder] = registryHosts;
  const domain = env.registryDomain ?? 'sealos.hub';
  const absent = [...images, ...applications].filter((image) => !local.some((info) => info.reference === image));
  return {
    fields: {
      images: installed,
      sealosMounts: system,
      registry: holder && { address: holder.address, domain, target: holder.nodeAddress },
    },
    hosts: hosts.map((host) => ({ ...host, images, uninstall: mount && uninstallFor(host) })),
    warnings: [
      ...(mount ? [] : [`No master has the files of ${reference}, so a host that leaves keeps what it installed.`]),
      ...(holder && registryHosts.length === 1 && absent.length > 0 ? [warnOfOneCopy(absent, holder)] : []),
    ],
  };
}

/** sealos's `apply` drops the mounts from its state. The files that it rendered on a host still show their env. */
async function mountFromHost(
  imageName: string,
  local: SealosMount | undefined,
  cluster: DesiredCluster,
  clues: ImageClues,
): Promise<SealosMount | undefined> {
  const found = await clues.readRootfs(rootfsFolderOf({ name: cluster.name }));
  if (!found) return local;
  const { labels, env } = describeInstalledRootfs(found.files);
  const own = cluster.hosts.find(({ address }) => address === found.address)?.env ?? {};
  const ofEveryHost = Object.entries(env).filter(([name]) => own[name] === cluster.env[name]);
  return { imageName, type: 'rootfs', labels, ...local, env: { ...local?.env, ...Object.fromEntries(ofEveryHost) } };
}

function toMount({ reference, type, labels, env, entrypoint, commands }: ImageInfo): SealosMount {
  return { imageName: reference, type, labels, env, entrypoint, cmd: commands.slice(entrypoint.length) };
}

function warnOfOneCopy(images: readonly string[], { name }: HostRecord): string {
  return `This machine has no copy of ${formatList(images)}. Hosts can join without, but if ${name} dies, so does the registry's only copy of the containers. Give another host the role registry, or run: muster load -i FILE`;
}

function sortImages(
  images: readonly string[],
  mounts: readonly SealosMount[],
): Record<'rootfs' | 'patches' | 'applications', string[]> {
  // If nothing says otherwise, the first image is the rootfs, and so is any other tag of its repository.
  const guess = (image: string): string => (repositoryOf(image) === repositoryOf(images[0]) ? 'rootfs' : 'application');
  const typeOf = (image: string): string => mounts.find(({ imageName }) => imageName === image)?.type || guess(image);
  const ofType = (type: string): string[] => images.filter((image) => typeOf(image) === type);
  return { rootfs: ofType('rootfs'), patches: ofType('patch'), applications: ofType('application') };
}

function repositoryOf(image = ''): string {
  return image.replace(/(:[^:/@]+)?(@.+)?$/, '');
}

function isMaster({ role }: { readonly role: string }): boolean {
  return role === 'master';
}
