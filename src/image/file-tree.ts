import type { ImageFile } from '../model/image.js';
import { sha256 } from './digest.js';

export interface TreeFile extends ImageFile {
  /** A file's bytes: a path in the cache or, for one that was edited or rendered, the bytes themselves. */
  readonly content?: string | Buffer;
}

/** Every folder precedes what it holds, and no path leads through a symlink. */
export type FileTree = readonly TreeFile[];

export function fileInMemory(path: string, content: string, mode: number): TreeFile {
  const bytes = Buffer.from(content);
  return { path, type: 'file', mode, size: bytes.length, sha256: sha256(bytes), content: bytes };
}
