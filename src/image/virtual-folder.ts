import type { FileTree, TreeFile } from './file-tree.js';
import { LayerLimits } from './layer-limits.js';

interface Node {
  file: TreeFile;
  readonly children: Map<string, Node>;
}

interface Destination {
  readonly path: string;
  /** On a real file system the way there would have left the folder, by `..` or by an absolute symlink. */
  readonly escapes: boolean;
}

/** As in Linux. */
const MAX_SYMLINKS = 40;

/** A folder in memory. Paths and links from an image are worked out here, where they can reach no real file. */
export class VirtualFolder {
  /** Of all that was ever put here, and the folders made on the way. */
  readonly tally = new LayerLimits();
  private readonly root = folderNode('');

  constructor(files: FileTree = []) {
    for (const file of files) this.put(file);
  }

  /** Follows no symlink. */
  get(path: string): TreeFile | undefined {
    return this.find(namesOf(path))?.file;
  }

  /** Replaces what is there, except that two folders merge. Whatever stands where a parent must be becomes one. */
  put(file: TreeFile): void {
    const names = namesOf(file.path);
    const name = names.pop();
    if (name === undefined) return;

    let parent = this.root;
    for (const [index, step] of names.entries()) {
      let child = parent.children.get(step);
      if (child?.file.type !== 'directory') {
        child = folderNode(names.slice(0, index + 1).join('/'));
        parent.children.set(step, child);
        this.tally.add(child.file);
      }
      parent = child;
    }
    this.tally.add(file);
    const present = parent.children.get(name);
    if (present?.file.type === 'directory' && file.type === 'directory') present.file = file;
    else parent.children.set(name, { file, children: new Map() });
  }

  remove(path: string): void {
    const names = namesOf(path);
    this.find(names.slice(0, -1))?.children.delete(names.at(-1) ?? '');
  }

  empty(path: string): void {
    this.find(namesOf(path))?.children.clear();
  }

  /** Follows symlinks as after a chroot into this folder. Undefined if they form a loop. */
  resolve(path: string): Destination | undefined {
    const ahead = namesOf(path);
    const walked: { name: string; node: Node | undefined }[] = [];
    let escapes = false;
    let symlinks = 0;

    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      if (name === '..') {
        if (walked.pop() === undefined) escapes = true;
        continue;
      }
      const node = (walked.length === 0 ? this.root : walked.at(-1)?.node)?.children.get(name);
      const target = node?.file.linkTarget;
      if (target === undefined) {
        walked.push({ name, node });
        continue;
      }
      if (++symlinks > MAX_SYMLINKS) return undefined;
      if (target.startsWith('/')) {
        escapes = true;
        walked.length = 0;
      }
      ahead.unshift(...namesOf(target));
    }
    return { path: walked.map(({ name }) => name).join('/'), escapes };
  }

  list(): FileTree {
    const files: TreeFile[] = [];
    const visit = ({ children }: Node): void => {
      for (const [, child] of [...children].sort(([a], [b]) => (a < b ? -1 : 1))) {
        files.push(child.file);
        visit(child);
      }
    };
    visit(this.root);
    return files;
  }

  private find(names: readonly string[]): Node | undefined {
    return names.reduce<Node | undefined>((node, name) => node?.children.get(name), this.root);
  }
}

function namesOf(path: string): string[] {
  return path.split('/').filter((name) => name !== '' && name !== '.');
}

function folderNode(path: string): Node {
  return { file: { path, type: 'directory', mode: 0o755, size: 0 }, children: new Map() };
}
