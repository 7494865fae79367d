import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Header, type HeaderData } from 'tar';
import { Cache } from '../../src/image/cache.js';
import { digestOf } from '../../src/image/digest.js';
import { flatten } from '../../src/image/unpack/flatten.js';

/** A file with its content, or any other entry. */
export type Entry = readonly [path: string, content: string | HeaderData];

export const symlink = (linkpath: string): HeaderData => ({ type: 'SymbolicLink', linkpath });
export const hardlink = (linkpath: string): HeaderData => ({ type: 'Link', linkpath });

export function tar(entries: readonly Entry[]): Buffer {
  const blocks = entries.flatMap(([path, content]) => {
    const body = Buffer.from(typeof content === 'string' ? content : '');
    const header = Buffer.alloc(512);
    new Header({
      path,
      type: 'File',
      mode: 0o644,
      size: body.length,
      ...(typeof content === 'object' && content),
    }).encode(header);
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** Quicker than `imageOf`, which makes an archive first. */
export function flattenTars(cacheFolder: string, tars: readonly Buffer[]) {
  const cache = new Cache(cacheFolder);
  const layers = tars.map((bytes) => {
    const digest = digestOf(bytes);
    mkdirSync(dirname(cache.blobPath(digest)), { recursive: true });
    writeFileSync(cache.blobPath(digest), bytes);
    return { digest, size: bytes.length, mediaType: '' };
  });
  return flatten(cache, { reference: 'random', digest: digestOf(''), layers, diffIds: tars.map(digestOf) }, () => {});
}
