import { isMap, isScalar, Pair, type YAMLMap } from 'yaml';
import { imageError } from '../errors.js';
import { parseImageYaml } from './parse-yaml.js';

/** Merges a mapping into every document of a file. Lists are replaced, and empty values overwrite. */
export function mergeYaml(file: string, data: string, names: Readonly<{ file: string; data: string }>): string {
  const patch = parseImageYaml(data, names.data)[0]?.contents;
  if (!isMap(patch)) throw imageError('image-config', `${names.data} is not a YAML mapping.`, 'Use another strategy.');

  const documents = parseImageYaml(file, names.file).filter(({ contents }) => !isEmpty(contents));
  if (documents.length === 0) return data;
  const merged = documents.map((document) => {
    if (!isMap(document.contents)) {
      throw imageError('image-config', `${names.file} is not a YAML mapping.`, 'Use another strategy than merge.');
    }
    mergeInto(document.contents, patch);
    return document.toString({ lineWidth: 0, directives: false });
  });
  return merged.join('---\n');
}

function mergeInto(target: YAMLMap, patch: YAMLMap): void {
  const pairs = new Map(target.items.map((pair) => [String(pair.key), pair]));
  for (const { key, value } of patch.items) {
    const present = pairs.get(String(key));
    if (present === undefined) target.items.push(new Pair(key, value));
    else if (isMap(present.value) && isMap(value)) mergeInto(present.value, value);
    else present.value = value;
  }
}

function isEmpty(contents: unknown): boolean {
  return contents === null || (isScalar(contents) && !contents.value);
}
