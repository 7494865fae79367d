import { type Document, isMap, isScalar, parseAllDocuments, type YAMLMap } from 'yaml';
import { imageError } from '../errors.js';

/** Every scalar stays text, so `0644`, `1.30` and `no` are written back as they were read. */
export function parseDocuments(text: string, name: string): Document[] {
  const documents = [...parseAllDocuments(text, { schema: 'failsafe', logLevel: 'silent' })];
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error === undefined) return documents;
  // The parser's message quotes the line, which may hold a password.
  throw imageError('yaml', `${name} is not valid YAML at line ${error.linePos?.[0].line ?? 1}.`, 'Correct that line.');
}

/** Merges a mapping into every document of a file. Lists are replaced, and empty values overwrite. */
export function mergeYaml(file: string, data: string, names: Readonly<{ file: string; data: string }>): string {
  const patch = parseDocuments(data, names.data)[0]?.contents;
  if (!isMap(patch)) throw imageError('config', `${names.data} is not a YAML mapping.`, 'Use another strategy.');

  const documents = parseDocuments(file, names.file).filter(({ contents }) => !isEmpty(contents));
  if (documents.length === 0) return data;
  const merged = documents.map((document) => {
    if (!isMap(document.contents)) {
      throw imageError('config', `${names.file} is not a YAML mapping.`, 'Use another strategy than merge.');
    }
    mergeInto(document.contents, patch);
    return document.toString({ lineWidth: 0, directives: false });
  });
  return merged.join('---\n');
}

function mergeInto(target: YAMLMap, patch: YAMLMap): void {
  for (const { key, value } of patch.items) {
    const present = target.items.find((pair) => String(pair.key) === String(key));
    if (present === undefined) target.add({ key, value });
    else if (isMap(present.value) && isMap(value)) mergeInto(present.value, value);
    else present.value = value;
  }
}

function isEmpty(contents: unknown): boolean {
  return contents === null || (isScalar(contents) && !contents.value);
}
