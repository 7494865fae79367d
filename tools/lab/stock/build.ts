import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { type Build, buildOnce, digestOfFolder, ensureBuild } from '../cache.js';
import { preloadedImages, stageRegistry } from '../images/payload.js';
import { addCniPlugins, addContainerd, addHelm, addKubernetes, addRunc } from './recipe/release-files.js';
import { buildRootfs } from './recipe/rootfs.js';

export type Versions = Readonly<{ containerd: string; runc: string; cniPlugins: string; helm: string }>;

/** What is the same for every version of Kubernetes. `files` has the release files and the package repository. */
export type StockBuild = Readonly<{ rootfs: string; files: string; helm: string; versions: Versions }>;

const recipeDigest = () => digestOfFolder(join(import.meta.dirname, 'recipe'));

/** Builds stock hosts unless they are cached. They are kept inside the default build, whose programs they share. */
export async function ensureStockBuild(): Promise<StockBuild> {
  const { rootfs: prepared } = await ensureBuild();
  const directory = join(dirname(prepared), `stock-${recipeDigest()}`);
  const at = (name: string) => join(directory, name);
  const paths = { rootfs: at('rootfs'), files: at('files'), helm: at('helm') };

  const addReleases = async () => {
    const versions: Versions = {
      containerd: await addContainerd(paths.files, at('containerd')),
      runc: await addRunc(paths.files, prepared),
      cniPlugins: await addCniPlugins(paths.files, prepared),
      helm: await addHelm(paths.files, paths.helm),
    };
    await writeFile(at('versions.json'), JSON.stringify(versions));
  };
  await buildOnce(directory, 'stock hosts and their mirror', async () => {
    await Promise.all([buildRootfs(paths.rootfs, join(paths.files, 'debian'), prepared), addReleases()]);
  });
  return { ...paths, versions: JSON.parse(await readFile(at('versions.json'), 'utf8')) };
}

/** A folder with `files` and `registry` for one version of Kubernetes. Their bulk is links into its build. */
export async function ensureMirroredKubernetes({ kubernetes, rootfs, kubectl }: Build): Promise<string> {
  const directory = join(dirname(rootfs), `mirror-${recipeDigest()}`);
  await buildOnce(directory, `mirror of Kubernetes ${kubernetes}`, async () => {
    await addKubernetes(join(directory, 'files'), kubernetes, dirname(kubectl));
    await stageRegistry(directory, rootfs, await preloadedImages(rootfs));
  });
  return directory;
}
