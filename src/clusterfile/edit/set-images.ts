import { isDeepStrictEqual } from 'node:util';
import { cannotEdit } from '../file.js';
import { ListEditor } from '../yaml/splice.js';
import { child, isBlank, type ScalarTree, type Tree } from '../yaml/tree.js';
import { parseForEdit, readBack } from './verify-edit.js';

/** Makes `spec.image` exactly this list. */
export function withImages(text: string, path: string, images: readonly string[]): string {
  const { cluster, spec } = parseForEdit(text, path);
  if (isDeepStrictEqual(cluster.images, images)) return text;

  const list = child(spec, 'image');
  const attempts = list ? rewrite(text, list, images) : [insertKey(text, spec, images)];
  const edited = attempts.find((attempt) => isDeepStrictEqual(readBack(attempt, path), { ...cluster, images }));
  if (edited === undefined) throw cannotEdit(path, 'spec.image would not read back as these images');
  return edited;
}

/**
 * Returns two candidate texts. The first keeps each remaining entry beside its comment. The second can also reorder.
 */
function rewrite(text: string, list: Tree, images: readonly string[]): string[] {
  const items = (list.type === 'list' ? list.items : [list]).filter(
    (item): item is ScalarTree => item.type === 'scalar' && !isBlank(item),
  );
  if (items.length === 0) return [fillBlank(text, list, images)];

  const change = (
    inPlace: (item: ScalarTree, index: number) => readonly string[],
    extra: readonly string[],
  ): string => {
    const changes = items.map((item, index): [Tree, string[]] => [
      item,
      [...inPlace(item, index), ...(item === items.at(-1) ? extra : [])],
    ]);
    const editor = new ListEditor(text);
    editor.change(list, new Map(changes));
    return editor.toString();
  };
  const fresh = images.filter((image) => !items.some((item) => item.text === image));
  return [
    change((item) => (images.includes(item.text) ? [item.text] : []), fresh),
    change((_, index) => images.slice(index, index + 1), images.slice(items.length)),
  ];
}

function fillBlank(text: string, { offset }: Tree, images: readonly string[]): string {
  const after = text.slice(offset).replace(/^(\[\s*\]|~|null|""|'')/i, '');
  return `${text.slice(0, offset).replace(/:$/, ': ')}${toFlowList(images)}${after.replace(/^#/, ' #')}`;
}

function insertKey(text: string, spec: Tree | undefined, images: readonly string[]): string {
  const offset = spec?.type === 'mapping' ? spec.entries[0]?.offset : undefined;
  if (spec === undefined || offset === undefined) return text;
  const before = text.slice(0, offset);
  const margin = before.slice(before.trimEnd().length).match(/(\r\n?|\n) *$/)?.[0] ?? '';
  const entry =
    text[spec.offset] === '{'
      ? `"image": ${toFlowList(images)},${margin || ' '}`
      : `image: ${toFlowList(images)}${margin}`;
  return before + entry + text.slice(offset);
}

function toFlowList(images: readonly string[]): string {
  return `[${images.map((image) => JSON.stringify(image)).join(', ')}]`;
}
