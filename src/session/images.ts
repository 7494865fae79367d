import { expandedLabel, mergedLabels } from '../image/render/commands.js';
import { imageEnv } from '../image/render/env.js';
import type { ImageStore, ImageStoreOptions, UnpackedImage } from '../image/store.js';
import type { DesiredCluster } from '../model/desired.js';
import type { ImageInfo, ImageProgress } from '../model/image.js';
import { isLoggedIn, type Observed } from '../model/observed.js';
import type { InstalledImages } from '../model/record.js';
import type { InspectedImages } from '../plan/software/choose-images.js';

/** Loads the image store only for a cluster that has images, and inspects each image only once. */
export class LazyImageStore {
  private store?: Promise<ImageStore>;
  private readonly inspected = new Map<string, Promise<ImageInfo>>();
  private readonly listeners = new Set<(progress: ImageProgress) => void>();

  constructor(private readonly options: Omit<ImageStoreOptions, 'onProgress'>) {}

  inspect(references: readonly string[], architecture: string): Promise<ImageInfo[]> {
    return Promise.all(
      references.map((reference) => {
        const key = `${architecture} ${reference}`;
        const info = this.inspected.get(key) ?? this.open().then((store) => store.inspect(reference, architecture));
        this.inspected.set(key, info);
        return info;
      }),
    );
  }

  async unpack(
    references: readonly string[],
    architecture: string,
    listener: (progress: ImageProgress) => void,
  ): Promise<UnpackedImage[]> {
    this.listeners.add(listener);
    try {
      const [store, infos] = await Promise.all([this.open(), this.inspect(references, architecture)]);
      return await Promise.all(infos.map((info) => store.unpack(info)));
    } finally {
      this.listeners.delete(listener);
    }
  }

  private open(): Promise<ImageStore> {
    const onProgress = (progress: ImageProgress): void => this.listeners.forEach((listener) => listener(progress));
    return (this.store ??= import('../image/store.js').then(
      (loaded) => new loaded.ImageStore({ ...this.options, onProgress }),
    ));
  }
}

/** Reads the images' metadata from their registry, for the architecture of a host that has answered. */
export async function inspectImages(
  references: readonly string[],
  { desired, images: store }: { readonly desired: DesiredCluster; readonly images: LazyImageStore },
  observed: Observed,
): Promise<InspectedImages | undefined> {
  const architecture = [...observed.hosts.values()].find(isLoggedIn)?.facts.architecture;
  if (references.length === 0 || architecture === undefined) return undefined;
  const images = await store.inspect(references, architecture);
  return { images, lvscare: lvscareOf(images, desired) };
}

function lvscareOf(
  images: readonly ImageInfo[],
  { env, commandEnv, controlPlaneEndpoint }: DesiredCluster,
): InstalledImages['lvscare'] {
  const system = images.filter(({ type }) => type !== 'application');
  const variables = imageEnv(system, { flags: commandEnv, host: env });
  const [image, vip] = (['image', 'vip'] as const).map((label) =>
    expandedLabel(mergedLabels(system), label, variables),
  );
  return image === undefined || controlPlaneEndpoint !== undefined ? undefined : { image, vip: vip ?? '10.103.97.2' };
}
