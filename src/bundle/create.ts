import { rename, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type { Fetch } from '../addon/source.js';
import { bundleTar, readBundle } from '../download/bundle-file.js';
import { Downloads } from '../download/downloads.js';
import type { LocalFile } from '../download/local-file.js';
import { digestOfFile, hexOf } from '../image/digest.js';
import { exportImage } from '../image/export.js';
import type { RegistryOptions } from '../image/registry/options.js';
import type { BundleContents, BundledImage } from '../model/bundle.js';
import type { DesiredCluster } from '../model/desired.js';
import { etcdReleaseFile, etcdVersionOf, imageLacksEtcdutl } from '../model/etcd-release.js';
import { messageOf, OperatorError, problemOf } from '../model/problem.js';
import { type Architecture, programsFor, releaseFile } from '../model/release.js';
import { withTempFile } from '../state/temp-file.js';
import { fetchAddons } from './addons.js';
import { listImages } from './list-images.js';

export interface BundleOptions {
  readonly architectures: readonly Architecture[];
  /** Images that the operator wants besides those that muster finds. */
  readonly images: readonly string[];
  readonly cacheFolder: string;
  readonly registries: RegistryOptions;
  readonly tell: (text: string) => void;
}

export interface SavedBundle extends BundleContents {
  readonly path: string;
  readonly sha256: string;
}

/** Downloads all that this Clusterfile needs from the internet, and saves it as one file. No host is contacted. */
export async function createBundle(
  desired: DesiredCluster,
  path: string,
  options: BundleOptions,
): Promise<SavedBundle> {
  const { architectures, cacheFolder, registries, tell } = options;
  const { install } = desired.settings;
  if (!install) {
    throw new OperatorError({
      code: 'cannot-bundle',
      message: 'The Clusterfile does not say which Kubernetes to install, so there is nothing to bundle.',
      next: 'Set install.kubernetes in Settings.',
    });
  }
  const downloads = new Downloads({ cacheFolder, mirror: install.mirror, caFile: registries.caFile });
  const fetch: Fetch = (remote) => downloads.fetch(remote);
  const addonImages = await fetchAddons(desired, { ...options, kubernetes: install.kubernetes, fetch });
  const wanted = await listImages(desired, install, downloads, [...addonImages, ...options.images]);
  const etcd = etcdVersionOf(wanted.find(({ name }) => name.includes('/etcd:'))?.name ?? '');

  const archives: LocalFile[] = [];
  const images: BundledImage[] = [];
  for (const architecture of architectures) {
    for (const program of programsFor(install.kubernetes, install)) {
      tell(`${program.name} ${program.version} for ${architecture}`);
      await downloads.fetch(releaseFile(program, architecture));
    }
    if (etcd !== undefined && imageLacksEtcdutl(etcd)) {
      tell(`etcdutl ${etcd} for ${architecture}`);
      await downloads.fetch(etcdReleaseFile(etcd, architecture));
    }
    for (const image of wanted) {
      tell(`${image.name} for ${architecture}`);
      const archive = await pullImage(image.name, architecture, desired, downloads, registries);
      archives.push(archive);
      images.push({ ...image, architecture, sha256: archive.sha256 });
    }
  }

  const files = Object.fromEntries([...downloads.fetched].map(([url, { sha256 }]) => [url, sha256]));
  const local = [...downloads.fetched.values(), ...archives];
  await withTempFile(path, async (temp) => {
    await writeFile(temp, bundleTar({ files, images }, local), { flush: true });
    await verify(temp, local);
    await rename(temp, path);
  });
  return { path, sha256: hexOf(await digestOfFile(path)), files, images };
}

/** Reads every file back as `apply` would. */
async function verify(path: string, files: readonly LocalFile[]): Promise<void> {
  const { read } = await readBundle(path);
  for (const { sha256 } of files) await finished(Readable.from(read(sha256)).resume());
}

/** From the mirrors that `registries` names, and then from the image's own registry, as a host would. */
function pullImage(
  name: string,
  architecture: string,
  { settings }: DesiredCluster,
  downloads: Downloads,
  options: RegistryOptions,
): Promise<LocalFile> {
  const [registry = '', ...rest] = name.split('/');
  const { mirrors = [], ca } = settings.registries?.[registry] ?? settings.registries?._default ?? {};
  return downloads.cache.withScratch(async (folder) => {
    const caFile = ca === undefined ? options.caFile : join(folder, 'ca.pem');
    if (ca !== undefined && caFile) await writeFile(caFile, ca);
    const failures: OperatorError[] = [];
    for (const { protocol, host, pathname } of [...mirrors, `https://${registry}`].map((url) => new URL(url))) {
      const reference = posix.join(host, pathname.replace(/^\/v2\b/, ''), ...rest);
      const plainHttp = protocol === 'http:' ? [host] : options.plainHttp;
      try {
        const image = { reference, name, architecture };
        return await downloads.store(await exportImage(image, downloads.cache, { ...options, caFile, plainHttp }));
      } catch (error) {
        if (!(error instanceof OperatorError)) throw error;
        failures.push(error);
      }
    }
    const message = [`${name} could not be pulled for ${architecture}.`, ...failures.map(messageOf)].join('\n');
    throw new OperatorError({ ...problemOf(failures[0]), message });
  });
}
