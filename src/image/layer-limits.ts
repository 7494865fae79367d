import type { ImageFile } from '../model/image.js';
import { imageError } from './errors.js';

const MAX_ENTRIES = 500_000;
const MAX_NAMES_LENGTH = 64 * 1024 * 1024;

/** Counts the entries that are held in memory. A few kilobytes of gzip can name millions. */
export class LayerLimits {
  private entries = 0;
  private namesLength = 0;

  add({ path, linkTarget = '' }: Pick<ImageFile, 'path' | 'linkTarget'>): void {
    this.entries++;
    this.namesLength += path.length + linkTarget.length;
  }

  check(reference: string): void {
    if (this.entries <= MAX_ENTRIES && this.namesLength <= MAX_NAMES_LENGTH) return;
    throw imageError(
      'image-too-large',
      `${reference} has more than ${MAX_ENTRIES.toLocaleString('en')} files, or ${MAX_NAMES_LENGTH / 2 ** 20} MiB of file names.`,
      'Pack the small files into an archive inside the image.',
    );
  }
}
