import type { ImageConfig } from '../../model/desired.js';
import type { Variables } from '../../model/image.js';
import { renderTemplate, TemplateError } from '../../template/render.js';
import { shown } from '../errors.js';
import { fileInMemory, type FileTree, type TreeFile } from '../file-tree.js';
import type { UnpackedImage } from '../store.js';
import { VirtualFolder } from '../virtual-folder.js';
import { configure } from './configs.js';
import { readText } from './read-text.js';

export interface RenderInputs {
  readonly configs: readonly ImageConfig[];
  /** The host's, from `imageEnv`. */
  readonly env: Variables;
  readonly warn?: (text: string) => void;
}

/** A `.tpl` whose name starts with `_` is part of a Helm chart. */
const TEMPLATE = /^(?!.*\/_[^/]*\.tpl$)((?:etc|scripts|manifests)\/.*[^/])\.tm?pl$/s;
const REGISTRY = 'registry/';

/** sealos gives every file this mode, and so images are built without minding their own. */
const MODE = 0o755;

/** What one host gets as its rootfs: the rootfs and patch images among these, overlaid in order. */
export function rootfsTree(images: readonly UnpackedImage[], rendering: RenderInputs): Promise<FileTree> {
  return render(
    images.filter(({ info }) => info.type !== 'application'),
    rendering,
  );
}

/** The folder in which an application's commands run. */
export function applicationTree(image: UnpackedImage, rendering: RenderInputs): Promise<FileTree> {
  return render([image], rendering);
}

/** The `registry/` folders of all these images as one, with paths relative to it. Of two equal tags the later wins. */
export function registryTree(images: readonly UnpackedImage[]): FileTree {
  const files = images
    .flatMap((image) => image.files.filter(({ path }) => path.startsWith(REGISTRY)))
    .map((file) => ({ ...file, path: file.path.slice(REGISTRY.length) }));
  return new VirtualFolder(files).list();
}

async function render(images: readonly UnpackedImage[], { configs, env, warn }: RenderInputs): Promise<FileTree> {
  const configured = await Promise.all(
    images.map(async (image) => (image.isRendered ? image.files : configure(withoutRegistry(image), configs))),
  );
  const folder = new VirtualFolder(configured.flat());

  const data = { ...env, Env: env, Values: {} };
  const templates: string[] = [];
  const rendered: TreeFile[] = [];
  for (const { path, type } of folder.list()) {
    const target = TEMPLATE.exec(path)?.[1];
    const source = target === undefined || type === 'directory' ? undefined : await readText(folder, path);
    if (target === undefined || source === undefined) continue;
    try {
      // Sprig's `env` sees the host's variables, and none of the operator's own.
      rendered.push(fileInMemory(target, renderTemplate(source, data, { name: shown(path), env }), MODE));
      templates.push(path);
    } catch (error) {
      // Other programs use `.tpl` too, and sealos passes over such a failure.
      if (!(error instanceof TemplateError) || !path.endsWith('.tpl')) throw error;
      warn?.(`${shown(path)} is not rendered, and stays as it is: ${error.message}`);
    }
  }
  for (const path of templates) folder.remove(path);
  for (const file of rendered) folder.put(file);
  return folder.list().map((file) => (file.type === 'symlink' ? file : { ...file, mode: MODE }));
}

function withoutRegistry(image: UnpackedImage): UnpackedImage {
  return { ...image, files: image.files.filter(({ path }) => !`${path}/`.startsWith(REGISTRY)) };
}
