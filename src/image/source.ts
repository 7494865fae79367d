import type { Descriptor } from './manifest.js';

/** Where an image comes from. Whatever it fetches, it checks against its digest and puts in the cache. */
export interface ImageSource {
  /** The digest of the index or manifest that the reference stands for. */
  resolve(): Promise<string>;
  fetchManifest(digest: string): Promise<void>;
  /** `onBytes` is told how much of the blob has arrived so far. */
  fetchBlob(blob: Descriptor, onBytes?: (bytes: number) => void): Promise<void>;
}
