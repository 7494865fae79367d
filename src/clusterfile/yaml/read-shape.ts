import type { Diagnostics } from '../diagnostics/report.js';
import { closest, didYouMean, isQuotable } from '../diagnostics/spelling.js';
import { MAX_DEPTH } from '../limits.js';
import { describeExpected, guessScalar, readScalar } from './read-scalar.js';
import { anything, type RecordShape, type Shape } from './shape.js';
import { isBlank, type Tree, type TreeEntry } from './tree.js';

/** What is blank or wrong is left out of the result, and what is wrong is reported under `path`. */
export function readShape<T>(shape: Shape<T>, tree: Tree, path: string, report: Diagnostics): T | undefined {
  return read(shape, tree, path, report) as T | undefined;
}

function read(shape: Shape, tree: Tree, path: string, report: Diagnostics): unknown {
  if (isBlank(tree) && (shape.type !== 'choice' || shape.choices.includes(''))) {
    return shape.type === 'text' && shape.keepEmpty && tree.type === 'scalar' ? '' : undefined;
  }
  switch (shape.type) {
    case 'located': {
      const value = read(shape.inner, tree, path, report);
      return value === undefined ? undefined : { value, tree, offset: tree.offset };
    }
    case 'shorthand': {
      const { offset } = tree;
      const whole: Tree = { type: 'mapping', offset, entries: [{ key: shape.key, offset, value: tree }] };
      return read(shape.inner, tree.type === 'scalar' ? whole : tree, path, report);
    }
    case 'anything':
      // Aliases can nest deeper than the text does.
      if (path.split(/[.[]/).length > MAX_DEPTH) report.abort(tree, 'The aliases nest too deeply.');
      if (tree.type === 'scalar') return guessScalar(tree);
      return (tree.type === 'list' ? readList : readDictionary)(anything, tree, path, report);
    case 'listOrDictionary':
      return read(tree.type === 'list' ? shape.list : shape.dictionary, tree, path, report);
    case 'list':
      return readList(shape.item, tree, path, report);
    case 'dictionary':
      return readDictionary(shape.value, tree, path, report);
    case 'record':
      return readRecord(shape, tree, path, report);
    default: {
      const text = tree.type === 'scalar' ? tree.text : undefined;
      const value = text === undefined ? undefined : readScalar(shape, text);
      const found = tree.type === 'list' || tree.type === 'mapping' ? `is a ${tree.type}, but ` : '';
      return value ?? report.error(tree, `${path} ${found}must be ${describeExpected(shape, text)}`);
    }
  }
}

function readList(item: Shape, tree: Tree, path: string, report: Diagnostics): unknown[] | undefined {
  if (tree.type === 'mapping') return report.error(tree, `${path} must be a list: start each entry with "- ".`);
  return (tree.type === 'list' ? tree.items : [tree])
    .map((entry, index) => read(item, entry, `${path}[${index}]`, report))
    .filter((value) => value !== undefined);
}

function readDictionary(shape: Shape, tree: Tree, path: string, report: Diagnostics): object | undefined {
  return readMapping(
    tree,
    path,
    report,
    (key) => key,
    ({ key, value }) => [key, read(shape, value, join(path, isQuotable(key) ? key : '…'), report)],
  );
}

function readRecord(shape: RecordShape, tree: Tree, path: string, report: Diagnostics): object | undefined {
  const fold = (key: string): string => key.toLowerCase();
  return readMapping(tree, path, report, fold, (entry) => {
    const field = shape.byLowerCase.get(fold(entry.key));
    if (field === undefined) return [entry.key, readUnknown(shape, entry, path, report)];
    const [name, fieldShape] = field;
    return [name, read(fieldShape, entry.value, join(path, name), report)];
  });
}

function readMapping(
  tree: Tree,
  path: string,
  report: Diagnostics,
  identify: (key: string) => string,
  readEntry: (entry: TreeEntry) => [string, unknown],
): object | undefined {
  if (tree.type !== 'mapping') return report.error(tree, `${path} must be a mapping of "key: value" lines.`);
  const seen = new Map<string, TreeEntry>();
  for (const entry of tree.entries) {
    const first = seen.get(identify(entry.key));
    if (first === undefined) seen.set(identify(entry.key), entry);
    else if (isBlank(first.value) && !isBlank(entry.value)) {
      // `sealos gen` prints every key, and its guides add some of them again.
      report.warn(entry, `Duplicate key${quoteKey(entry)}: the blank one on line ${report.lineOf(first)} is ignored.`);
      seen.set(identify(entry.key), entry);
    } else report.error(entry, `Duplicate key${quoteKey(entry)}: it is already on line ${report.lineOf(first)}.`);
  }
  return Object.fromEntries([...seen.values()].map(readEntry).filter(([, value]) => value !== undefined));
}

function readUnknown(shape: RecordShape, entry: TreeEntry, path: string, report: Diagnostics): unknown {
  // Generated files list every field of a Go type, so a blank unknown key is not reported.
  if (shape.unknownKeys !== 'error' && isBlank(entry.value)) return undefined;

  const names = Object.keys(shape.fields);
  const synonyms = new Map(Object.entries(shape.synonyms ?? {}));
  const likely = synonyms.get(entry.key.toLowerCase()) ?? closest(entry.key, [...names, ...synonyms.keys()]);
  const suggestion = didYouMean(synonyms.get(likely ?? '') ?? likely);
  const unknown = `Unknown key${quoteKey(entry)}${path && ` in ${path}`}`;

  if (shape.unknownKeys === 'error') {
    return report.error(entry, `${unknown}.${suggestion || ` The keys here are: ${names.join(', ')}.`}`);
  }
  if (shape.unknownKeys === 'ignore') return report.warn(entry, `${unknown} is ignored.${suggestion}`);
  report.warn(entry, `${unknown} is passed on unchecked.${suggestion}`);
  return read(anything, entry.value, path, report);
}

/** A key without a value may be the tail of a password, as in `{passwd: one,two}`. */
function quoteKey({ key, value }: TreeEntry): string {
  return isQuotable(key) && value.type !== 'empty' ? ` "${key}"` : '';
}

function join(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`;
}
