import type { ImageConfig } from '../../model/desired.js';
import { imageError, malformed, shown } from '../errors.js';
import { fileInMemory, type FileTree } from '../file-tree.js';
import { fieldsOf, textOf } from '../json.js';
import { isSameName } from '../reference.js';
import type { UnpackedImage } from '../store.js';
import { VirtualFolder } from '../virtual-folder.js';
import { mergeYaml } from './merge-yaml.js';
import { parseImageYaml } from './parse-yaml.js';
import { destinationOf, readText } from './read-text.js';

const OWN_CONFIGS = 'config.yml';
const EDITS = ['insert', 'append', 'merge'] as const;

/** An image's files after its own Config documents, and then the operator's. */
export async function configure(image: UnpackedImage, configs: readonly ImageConfig[]): Promise<FileTree> {
  const { reference, names = [] } = image.info;
  const folder = new VirtualFolder(image.files);
  for (const config of [...(await ownConfigs(folder, reference)), ...configs]) {
    const { match } = config;
    if (match && ![reference, ...names].some((name) => isSameName(match, name))) continue;
    const edited = edit(await readText(folder, config.path), config, reference);
    if (edited !== undefined) folder.put(fileInMemory(destinationOf(folder, config.path), edited, 0o644));
  }
  return folder.list();
}

function edit(content: string | undefined, config: ImageConfig, reference: string): string | undefined {
  const { strategy, data } = config;
  const [name, file] = [`Config "${shown(config.name)}"`, `${shown(config.path)} in ${reference}`];
  if (strategy === 'override') return data;
  if (content === undefined) {
    // Made from nothing in a patch image, the file would hide the rootfs's, for which the edit was meant.
    if (!config.match) return undefined;
    throw imageError(
      'image-config',
      `${name} edits ${file}, which does not exist.`,
      'Correct its path, or use override.',
    );
  }
  switch (strategy) {
    case 'insert':
      return `${data}\n${content}`;
    case 'append':
      return `${content}\n${data}`;
    case 'merge':
      return mergeYaml(content, data, { file, data: `The data of ${name}` });
  }
}

async function ownConfigs(folder: VirtualFolder, reference: string): Promise<ImageConfig[]> {
  const documents = parseImageYaml((await readText(folder, OWN_CONFIGS)) ?? '', `${OWN_CONFIGS} in ${reference}`);
  return documents
    .map((document) => fieldsOf(document.toJS()))
    .filter(({ kind }) => kind === 'Config')
    .map(({ metadata, spec }) => {
      const { path, data, match, strategy } = fieldsOf(spec);
      if (typeof path !== 'string') throw malformed(reference, `a Config in its ${OWN_CONFIGS} has no path`);
      return {
        name: textOf(fieldsOf(metadata).name) ?? path,
        path,
        data: textOf(data) ?? '',
        match: textOf(match),
        strategy: EDITS.find((known) => known === strategy) ?? 'override',
      };
    });
}
