import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap, type YAMLSeq } from 'yaml';
import type { Diagnostics, Place } from '../diagnostics/report.js';
import { MAX_EXPANDED_NODES } from '../limits.js';
import { UNRENDERED_TEMPLATE } from './mistakes.js';

/** YAML with its aliases and merge keys resolved, and every scalar still the text that was written. */
export type Tree = EmptyTree | ScalarTree | ListTree | MappingTree;

interface EmptyTree extends Place {
  readonly type: 'empty';
}

export interface ScalarTree extends Place {
  readonly type: 'scalar';
  readonly text: string;
  readonly source: Scalar.Parsed;
}

export interface ListTree extends Place {
  readonly type: 'list';
  readonly items: readonly Tree[];
  readonly source: YAMLSeq.Parsed;
}

interface MappingTree extends Place {
  readonly type: 'mapping';
  readonly entries: readonly TreeEntry[];
}

/** Its place is that of its key. */
export interface TreeEntry extends Place {
  readonly key: string;
  readonly value: Tree;
}

const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge)$/;
const needsQuotes = (sign: string): string => `If this is text that starts with "${sign}", put it in quotes.`;

/** The value under `key`, in whichever case the key is written. */
export function child(tree: Tree | undefined, key: string): Tree | undefined {
  if (tree?.type !== 'mapping') return undefined;
  return tree.entries.find((entry) => entry.key.toLowerCase() === key.toLowerCase())?.value;
}

export function isBlank(tree: Tree): boolean {
  return tree.type === 'empty' || (tree.type === 'scalar' && tree.text === '');
}

/** Builds the trees of one file. The library's own resolution searches the whole document for each alias. */
export class TreeBuilder {
  readonly #anchors = new Map<string, { readonly tree: Tree; readonly size: number }>();
  #size = 0;

  constructor(private readonly report: Diagnostics) {}

  document(root: ParsedNode): Tree {
    this.#anchors.clear();
    return this.#build(root);
  }

  #build(node: ParsedNode): Tree {
    const [offset] = node.range;
    if (isAlias(node)) return this.#resolve(node.source, offset);
    if (node.tag !== undefined && !STANDARD_TAG.test(node.tag)) {
      this.report.error({ offset }, `YAML tags are not supported. ${needsQuotes('!')}`);
    } else if (node.anchor !== undefined && isScalar(node) && node.range[1] === offset) {
      this.report.error({ offset }, `This anchor has no value. ${needsQuotes('&')}`);
    }

    const sizeBefore = this.#size;
    // A long text counts as one value per 256 characters, because reading it takes as long.
    this.#size += isScalar(node) ? 1 + (node.source.length >> 8) : 1;
    const tree = this.#convert(node);
    if (node.anchor !== undefined) this.#anchors.set(node.anchor, { tree, size: this.#size - sizeBefore });
    return tree;
  }

  #convert(node: Scalar.Parsed | YAMLMap.Parsed | YAMLSeq.Parsed): Tree {
    const [offset] = node.range;
    if (isMap(node)) return { type: 'mapping', offset, entries: this.#entries(node) };
    if (!isScalar(node)) {
      return { type: 'list', offset, items: node.items.map((item) => this.#build(item)), source: node };
    }
    const isNull = node.type === 'PLAIN' && !node.tag?.endsWith(':str') && /^(~|null|Null|NULL|)$/.test(node.source);
    return isNull ? { type: 'empty', offset } : { type: 'scalar', offset, text: node.source, source: node };
  }

  #resolve(anchor: string, offset: number): Tree {
    const target = this.#anchors.get(anchor);
    if (target === undefined) {
      this.report.error({ offset }, `This alias names no anchor above it in its document. ${needsQuotes('*')}`);
      return { type: 'empty', offset };
    }
    this.#size += target.size;
    if (this.#size > MAX_EXPANDED_NODES) this.report.abort({ offset }, 'The aliases expand to too many values.');
    return target.tree;
  }

  #entries(node: YAMLMap.Parsed): TreeEntry[] {
    const own: TreeEntry[] = [];
    const merged: Tree[] = [];
    for (const pair of node.items) {
      const key = this.#build(pair.key);
      const { offset } = key;
      const value: Tree = pair.value === null ? { type: 'empty', offset } : this.#build(pair.value);
      if (key.type === 'mapping' && offset === node.range[0] + 1) this.report.error(key, UNRENDERED_TEMPLATE);
      else if (key.type !== 'scalar') this.report.error(key, `A key must be text. ${needsQuotes('{" or "[')}`);
      else if (key.text !== '<<') own.push({ key: key.text, offset, value });
      else for (const source of value.type === 'list' ? value.items : [value]) merged.push(source);
    }

    const taken = new Set(own.map(({ key }) => key));
    const inherited = merged.flatMap((source) => {
      if (source.type !== 'mapping') return this.report.error(source, '"<<" merges only mappings.') ?? [];
      const fresh = source.entries.filter(({ key }) => !taken.has(key));
      for (const { key } of fresh) taken.add(key);
      return fresh;
    });
    return [...own, ...inherited];
  }
}
