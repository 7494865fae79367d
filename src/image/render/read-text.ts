import { readFile } from 'node:fs/promises';
import { imageError, shown } from '../errors.js';
import type { VirtualFolder } from '../virtual-folder.js';

const MAX_TEXT_BYTES = 16 * 1024 * 1024;

/** Where a path leads. On a host an absolute symlink would reach the host's own files, so it is refused like `..`. */
export function destinationOf(folder: VirtualFolder, path: string): string {
  const destination = folder.resolve(path);
  if (destination !== undefined && destination.path !== '' && !destination.escapes) return destination.path;
  throw imageError(
    'image-path',
    `"${shown(path)}" does not lead to a file inside the image.`,
    'Name a file that is inside.',
  );
}

/** Undefined if there is nothing at that path. */
export async function readText(folder: VirtualFolder, path: string): Promise<string | undefined> {
  const file = folder.get(destinationOf(folder, path));
  if (file === undefined) return undefined;
  if (file.content === undefined || file.size > MAX_TEXT_BYTES) {
    const kind = file.type === 'directory' ? 'a folder' : 'larger than 16 MiB';
    throw imageError(
      'image-path',
      `"${shown(path)}" in the image is ${kind}.`,
      'Only text files can be edited or rendered.',
    );
  }
  return typeof file.content === 'string' ? readFile(file.content, 'utf8') : file.content.toString();
}
