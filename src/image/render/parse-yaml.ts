import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isPair,
  isScalar,
  Pair,
  parseAllDocuments,
  Scalar,
  visit,
} from 'yaml';
import { imageError } from '../errors.js';

// The library's check for duplicate keys is quadratic. The last wins.
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, logLevel: 'silent' } as const;

const MAX_DEPTH = 100;
/** In characters, of what the aliases of one file stand for. */
const MAX_EXPANSION = 16 * 1024 * 1024;
const SIZE_OF_A_NODE = 32;

/**
 * Every scalar stays text, so `0644`, `1.30` and `no` are written back as they were read. An alias becomes a copy of
 * what it names, so that an edit in one place changes no other.
 */
export function parseImageYaml(text: string, name: string): Document[] {
  const documents = [...parseAllDocuments(text, OPTIONS)];
  const [error] = documents.flatMap(({ errors }) => errors);
  // The parser's message quotes the line, which may hold a password.
  if (error)
    throw imageError(
      'image-yaml',
      `${name} is not valid YAML at line ${error.linePos?.[0].line ?? 1}.`,
      'Correct that line.',
    );
  documents.forEach(fillLoneKeys);
  expandAliases(documents, name);
  return documents;
}

/** `{a}` and `? a` have no value, which this schema cannot write. They mean the same as `a:`. */
function fillLoneKeys(document: Document): void {
  const empty = (): Scalar => Object.assign(new Scalar(''), { type: Scalar.PLAIN });
  visit(document, { Pair: (_, pair) => void (pair.value ??= empty()) });
}

function expandAliases(documents: readonly Document[], name: string): void {
  const refuse = (flaw: string): never => {
    throw imageError('image-yaml', `${name} has ${flaw}.`, 'Write the value out, or quote text that starts with "*".');
  };
  const targets = new Map(documents.flatMap(aliasTargets));
  if (targets.size === 0) return;
  let size = 0;

  const expand = (node: unknown, depth: number, isCopy: boolean): unknown => {
    if (isCopy) size += SIZE_OF_A_NODE + (isScalar(node) ? String(node.value).length : 0);
    if (size > MAX_EXPANSION || depth > MAX_DEPTH) refuse('aliases that expand too far');
    if (isAlias(node)) return expand(targets.get(node) ?? refuse('an alias that names no anchor'), depth + 1, true);
    if (isPair(node)) return new Pair(expand(node.key, depth, isCopy), expand(node.value, depth, isCopy));
    if (!isScalar(node) && !isCollection(node)) return node;
    const contents = isCollection(node) && { items: node.items.map((item) => expand(item, depth + 1, isCopy)) };
    // The library's own clone is deep, and would copy each level again.
    return Object.assign(Object.create(node) as object, { anchor: undefined }, contents);
  };
  for (const document of documents) document.contents = expand(document.contents, 0, false) as Document['contents'];
}

function aliasTargets(document: Document): [Alias, unknown][] {
  const anchors = new Map<string, unknown>();
  const targets: [Alias, unknown][] = [];
  visit(document, {
    Alias: (_, alias) => void targets.push([alias, anchors.get(alias.source)]),
    Value: (_, node) => void (node.anchor && anchors.set(node.anchor, node)),
  });
  return targets;
}
