import type { ImageStore, ImageStoreOptions, UnpackedImage } from '../image/store.js';
import type { ImageInfo, ImageProgress } from '../model/image.js';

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

  /** Undefined unless the image is on this machine, and can be read. It asks no registry. */
  async inspectLocal(reference: string, architecture: string): Promise<ImageInfo | undefined> {
    return (await this.open()).inspectLocal(reference, architecture).catch(() => undefined);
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

  open(): Promise<ImageStore> {
    const onProgress = (progress: ImageProgress): void => this.listeners.forEach((listener) => listener(progress));
    return (this.store ??= import('../image/store.js').then(
      (loaded) => new loaded.ImageStore({ ...this.options, onProgress }),
    ));
  }
}
