/** A download in the cache. It is shared, so it must not be changed. */
export interface LocalFile {
  readonly path: string;
  readonly sha256: string;
  readonly bytes: number;
}
