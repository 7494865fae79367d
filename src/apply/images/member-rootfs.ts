import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { Machine } from '../../host/machine.js';
import type { Cache } from '../../image/cache.js';
import { commandsOf } from '../../image/describe.js';
import { digestOfFile } from '../../image/digest.js';
import type { FileTree } from '../../image/file-tree.js';
import { describeInstalledRootfs, isSiteVariable, REGISTRY_PATHS } from '../../image/installed-rootfs.js';
import type { UnpackedImage } from '../../image/store.js';
import type { ImageInfo, Variables } from '../../model/image.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { type HostRecord, isInService } from '../../model/record.js';
import { sortBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { StepContext } from '../step-context.js';
import { progressBar } from '../transfer.js';
import { rootfsFolderOf } from './folders.js';

/** Listing a root file system takes seconds, so the steps of a run share that. */
const listings = new WeakMap<Machine['shell'], Promise<FileTree>>();
/** By the path in the cache. */
const downloads = new Map<string, Promise<void>>();

/** The files that sealos put on a member, which stand in for rootfs and patch images that are not on this machine. */
export class MemberRootfs {
  private constructor(
    private readonly context: StepContext,
    private readonly member: HostRecord,
    private readonly machine: Machine,
    private readonly cache: Cache,
    private readonly files: FileTree,
  ) {}

  /** The best that the step's host can copy, or else why no member's will do. */
  static async find(architecture: string, context: StepContext): Promise<MemberRootfs | string[]> {
    const { cache } = await context.session.images.open();
    const objections: string[] = [];
    for (const member of rankMembers(context)) {
      try {
        const machine = await context.connect(member.address);
        const copy = new MemberRootfs(context, member, machine, cache, await listRootfs(machine, cache, context));
        const objection = await copy.findObjection(architecture);
        if (objection === undefined) return copy;
        objections.push(`${member.name} ${objection}.`);
      } catch (error) {
        if (!(error instanceof OperatorError)) throw error;
        objections.push(messageOf(error));
      }
    }
    return objections;
  }

  /** The rootfs image has all the files, the patches' included. */
  standInFor(reference: string, architecture: string): UnpackedImage {
    const { images, sealosMounts } = this.context.record;
    const mount = sealosMounts?.find(({ imageName }) => imageName === reference);
    const isRootfs = reference === images?.rootfs?.reference;
    const found = isRootfs ? describeInstalledRootfs(this.files) : undefined;
    const entrypoint = commandsOf(mount?.entrypoint);
    const info: ImageInfo = {
      ...{ reference, architecture, digest: '', contentDigest: '', size: 0 },
      type: isRootfs ? 'rootfs' : 'patch',
      labels: mount?.labels ?? found?.labels ?? {},
      env: { ...mount?.env, ...found?.env },
      entrypoint,
      commands: [...entrypoint, ...commandsOf(mount?.cmd)],
      ...(isRootfs && { kubernetesVersion: images.rootfs.version }),
    };
    return { info, folder: '', files: isRootfs ? this.files : [], isRendered: true };
  }

  /** Brings those of these files that are the member's into the cache. */
  async download(wanted: FileTree): Promise<void> {
    const own = new Set(this.files.map(({ content }) => content));
    const large = wanted.flatMap(({ content, ...file }) =>
      typeof content === 'string' && own.has(content) ? { ...file, content } : [],
    );
    const total = large.reduce((sum, { size }) => sum + size, 0);
    let done = 0;
    for (const { path, size, sha256 = '', content } of large) {
      this.context.progress(`copy ${progressBar(done, total)} from ${this.member.name}`);
      const work = downloads.get(content) ?? this.downloadFile(path, size, `sha256:${sha256}`);
      downloads.set(content, work);
      await work.finally(() => downloads.delete(content));
      done += size;
    }
  }

  /** A variable that only a template reads cannot take effect in files that are rendered already. */
  warnOfOtherEnv(): void {
    const names = listDifferences(this.member, this.context);
    if (names.length === 0) return;
    this.context.warn(
      `${this.context.label.name} gets the files of ${this.member.name}, which were rendered with another ${formatList(names)}.`,
    );
  }

  private async downloadFile(path: string, size: number, digest: string): Promise<void> {
    const { cache, machine, member } = this;
    if (cache.hasBlob(digest)) return;
    const source = `${rootfsFolderOf(this.context.record)}/${path}`;
    await cache.withScratch(async (folder) => {
      const draft = `${folder}/file`;
      await pipeline(machine.reader.read(source, size), createWriteStream(draft));
      if ((await digestOfFile(draft)) === digest) return cache.publish(draft, cache.blobPath(digest));
      const message = `${source} on ${member.name} changed while it was copied.`;
      throw new OperatorError({ code: 'command-failed', message, next: 'Run the same command again.' });
    });
  }

  private async findObjection(architecture: string): Promise<string | undefined> {
    const { context, machine, files } = this;
    if (!files.some(({ path }) => path.startsWith('scripts/'))) return 'has no root file system';
    if (this.member.address === context.label.host) return undefined;

    const facts = await machine.inspect(undefined, false);
    if (facts.architecture !== architecture) return `is not ${architecture}`;
    // An upgrade that was taken back has left the new programs there.
    const version = await machine.installer.readVersion(rootfsFolderOf(context.record));
    const wanted = context.record.images?.rootfs?.version;
    if (version !== undefined && version !== wanted) return `has the files of ${version}, and not of ${wanted}`;
    const rendered = describeInstalledRootfs(files).env;
    const other = Object.entries(envOf(context.label.host, context)).find(
      ([name, value]) => isSiteVariable(name) && (rendered[name] ?? value) !== value,
    );
    return other && `has its files rendered with another ${other[0]}`;
  }
}

/** The host's own files come first. A master takes no programs from a worker, which is trusted less. */
function rankMembers(context: StepContext): HostRecord[] {
  const { record, label, session } = context;
  const role = session.desired.hosts.find(({ address }) => address === label.host)?.role;
  const isOwn = ({ address }: HostRecord): boolean => address === label.host;
  const members = [...record.hosts.values()].filter(
    (host) => isInService(host) && (isOwn(host) || host.role === 'master' || role === 'node' || role === 'spare'),
  );
  const rank = (host: HostRecord): number =>
    isOwn(host) ? -1 : 2 * listDifferences(host, context).length + Number(host.role !== role);
  return sortBy(members, rank);
}

function listRootfs({ shell, reader }: Machine, cache: Cache, { record }: StepContext): Promise<FileTree> {
  const listing =
    listings.get(shell) ??
    reader
      .list(rootfsFolderOf(record), REGISTRY_PATHS)
      .then((files) =>
        files.map((file) =>
          file.sha256 && !file.content ? { ...file, content: cache.blobPath(`sha256:${file.sha256}`) } : file,
        ),
      );
  listings.set(shell, listing);
  return listing;
}

function envOf(address: string, { session: { desired } }: StepContext): Variables {
  return { ...desired.commandEnv, ...(desired.hosts.find((host) => host.address === address)?.env ?? desired.env) };
}

function listDifferences({ address }: HostRecord, context: StepContext): string[] {
  const [theirs, ours] = [envOf(address, context), envOf(context.label.host, context)];
  return Object.keys({ ...theirs, ...ours }).filter((name) => theirs[name] !== ours[name]);
}
