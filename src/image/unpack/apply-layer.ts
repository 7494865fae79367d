import { posix } from 'node:path';
import { malformed, shown } from '../errors.js';
import type { TreeFile } from '../file-tree.js';
import type { VirtualFolder } from '../virtual-folder.js';
import type { TarMember } from './spool-tar.js';

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';

/** Linux's limit is 4096 bytes, which must also hold the folder that the image is unpacked in. */
const MAX_PATH_BYTES = 3072;
const MAX_NAME_BYTES = 255;

/** Lays one layer over those below it. As in a container, `/` in a path or a symlink is the image's own root. */
export function applyLayer(folder: VirtualFolder, members: readonly TarMember[], reference: string): void {
  const refuse = (member: TarMember, flaw: string): never => {
    throw malformed(reference, `"${shown(member.path)}" in one of its layers ${flaw}`);
  };
  const inside = (member: TarMember, written: string): string => {
    const path = posix.normalize(written.replace(/^\/+/, '')).replace(/\/$/, '');
    if (path === '..' || path.startsWith('../')) refuse(member, 'leads out of the image');
    return isStorable(path) ? path : refuse(member, 'has a name that no file can have');
  };
  const locate = (member: TarMember, written: string): string => {
    const { dir, base } = posix.parse(inside(member, written));
    const parent = folder.resolve(dir) ?? refuse(member, 'lies behind a loop of symlinks');
    return inside(member, posix.join(parent.path, base));
  };
  const describe = (member: TarMember, path: string): TreeFile | undefined => {
    const { type, mode, size, sha256, linkTarget } = member;
    switch (type) {
      case 'file':
        return { path, type, mode, size, sha256 };
      case 'directory':
        return { path, type, mode, size: 0 };
      case 'symlink':
        if (!isStorable(linkTarget)) refuse(member, 'links to a name that no file can have');
        return { path, type, mode: 0o777, size: 0, linkTarget };
      case 'hardlink': {
        const original = folder.get(locate(member, linkTarget));
        if (original !== undefined && original.type !== 'directory') return { ...original, path };
        return refuse(member, 'is a hard link to a file that is not in the image');
      }
      case 'special':
        return undefined;
    }
  };

  // Whiteouts hide only what lower layers hold, wherever they stand in their own.
  const additions: TarMember[] = [];
  for (const member of members) {
    const { dir, base } = posix.parse(inside(member, member.path));
    if (base === OPAQUE) folder.empty(dir);
    else if (!base.startsWith(WHITEOUT)) additions.push(member);
    else if (!/^\.wh\.\.{0,2}$/.test(base)) folder.remove(`${dir}/${base.slice(WHITEOUT.length)}`);
  }
  for (const member of additions) {
    const path = locate(member, member.path);
    const file = describe(member, path);
    if (file === undefined) folder.remove(path);
    else folder.put(file);
    folder.tally.check(reference);
  }
}

function isStorable(path: string): boolean {
  return (
    !path.includes('\0') &&
    Buffer.byteLength(path) <= MAX_PATH_BYTES &&
    path.split('/').every((name) => Buffer.byteLength(name) <= MAX_NAME_BYTES)
  );
}
