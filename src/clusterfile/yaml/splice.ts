import { isMap, isSeq, type ParsedNode, stringify } from 'yaml';
import { withLineFeeds } from './parse.js';
import type { ListTree, Tree } from './tree.js';

/** sealos reads YAML 1.1, in which an unquoted `no` is a boolean. */
export const WRITING_STYLE = { compat: 'yaml-1.1', lineWidth: 0, aliasDuplicateObjects: false } as const;

interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Changes lists in the source text itself, so that every other character stays as it was written. */
export class ListEditor {
  readonly #splices: Splice[] = [];
  readonly #lines: string;
  readonly #lineBreak: string;

  constructor(private readonly text: string) {
    this.#lines = withLineFeeds(text);
    this.#lineBreak = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  }

  /** Replaces each item by the scalars given for it. With none, the item and the comment beside it are removed. */
  change(list: Tree, changes: ReadonlyMap<Tree, readonly string[]>): void {
    if (list.type === 'scalar') return this.#changeLoneScalar(list.source, changes.get(list));
    if (list.type !== 'list') return;
    const nodes = list.source.items;
    const replacements = list.items.map((item) => changes.get(item));
    const lastKept = replacements.findLastIndex((scalars) => scalars?.length !== 0);
    nodes.forEach((node, index) => {
      const scalars = replacements[index]?.map((scalar) => this.#quoteLike(node, scalar));
      if (scalars === undefined) return;
      if (!list.source.flow) this.#changeBlockItem(node, dashOffset(list, index), scalars);
      else if (scalars.length > 0) this.#splice(node.range[0], endOf(node), scalars.join(', '));
      else this.#removeFlowItem(node, index > lastKept);
    });
    if (list.source.flow) this.#dropTrailingComma(nodes[lastKept], nodes.at(-1));
  }

  /** Adds an item of any shape to a list that has one already. */
  append(list: ListTree, item: unknown): void {
    const last = list.source.items.at(-1);
    if (last === undefined) return;
    if (list.source.flow) return this.#splice(endOf(last), endOf(last), `, ${JSON.stringify(item)}`);
    const dash = dashOffset(list, list.items.length - 1);
    const margin = this.#lineBreak + ' '.repeat(dash - this.#lineStart(dash));
    const lines = stringify([item], WRITING_STYLE).replace(/\n$/, '').split('\n');
    const next = this.#nextLine(endOf(last) - 1);
    const lineEnd = next - (/\r?\n$/.exec(this.#lines.slice(next - 2, next))?.[0].length ?? 0);
    this.#splice(lineEnd, lineEnd, lines.map((line) => margin + line).join(''));
  }

  toString(): string {
    let result = '';
    let position = 0;
    for (const { start, end, text } of this.#splices.toSorted((a, b) => a.start - b.start)) {
      result += this.text.slice(position, Math.max(start, position)) + text;
      position = Math.max(end, position);
    }
    return result + this.text.slice(position);
  }

  #changeLoneScalar(node: ParsedNode, scalars: readonly string[] | undefined): void {
    if (scalars === undefined) return;
    const items = scalars.map((scalar) => this.#quoteLike(node, scalar)).join(', ');
    this.#splice(node.range[0], endOf(node), scalars.length === 1 ? items : `[${items}]`);
  }

  #changeBlockItem(node: ParsedNode, dash: number, [first, ...others]: readonly string[]): void {
    const lineStart = this.#lineStart(dash);
    if (first === undefined) return this.#splice(lineStart, this.#nextLine(endOf(node) - 1), '');
    this.#splice(node.range[0], endOf(node), first);
    const lineEnd = this.#skip(/[^\r\n]*/y, endOf(node));
    const prefix = `${this.#lineBreak}${' '.repeat(dash - lineStart)}- `;
    this.#splice(lineEnd, lineEnd, others.map((scalar) => prefix + scalar).join(''));
  }

  /** Removes the item and its comma, and also its line if nothing else is on it. */
  #removeFlowItem(node: ParsedNode, endsList: boolean): void {
    const [start, end] = [node.range[0], endOf(node)];
    const spaceBefore = this.#skipBack(start);
    const lineEnd = this.#skip(/[ \t]*(,[ \t]*)?(#[^\r\n]*)?\r?\n/y, end);
    if (lineEnd > end && this.#lines[spaceBefore - 1] === '\n') this.#splice(spaceBefore, lineEnd, '');
    else if (!endsList) this.#splice(start, this.#skip(/\s*,[ \t]*/y, end), '');
    else this.#splice(this.#lines[spaceBefore - 1] === '\n' ? start : spaceBefore, this.#skip(/\s*,/y, end), '');
  }

  /** Keeps the edit from leaving a trailing comma where there was none, so that a JSON file stays valid. */
  #dropTrailingComma(lastKept: ParsedNode | undefined, last: ParsedNode | undefined): void {
    const commaEnd = (node: ParsedNode): number => this.#skip(/\s*,/y, endOf(node));
    if (!lastKept || !last || commaEnd(last) > endOf(last) || commaEnd(lastKept) === endOf(lastKept)) return;
    this.#splice(commaEnd(lastKept) - 1, commaEnd(lastKept), '');
  }

  #quoteLike(node: ParsedNode, scalar: string): string {
    const mark = /["']/.exec(this.text.charAt(node.range[0]))?.[0] ?? (/^\[|^:|:$|^null$/.test(scalar) ? '"' : '');
    return mark + scalar + mark;
  }

  #splice(start: number, end: number, text: string): void {
    this.#splices.push({ start, end, text });
  }

  /** The offset after what the sticky pattern matches at `offset`, which is `offset` if it does not. */
  #skip(pattern: RegExp, offset: number): number {
    pattern.lastIndex = offset;
    return offset + (pattern.exec(this.#lines)?.[0].length ?? 0);
  }

  #skipBack(offset: number): number {
    while (/[ \t]/.test(this.#lines.charAt(offset - 1))) offset--;
    return offset;
  }

  #lineStart(offset: number): number {
    return this.#lines.lastIndexOf('\n', offset) + 1;
  }

  #nextLine(offset: number): number {
    return this.#skip(/[^\n]*\n?/y, offset);
  }
}

function dashOffset({ source, offset }: ListTree, index: number): number {
  const tokens = source.srcToken?.type === 'block-seq' ? source.srcToken.items[index]?.start : undefined;
  return tokens?.find(({ type }) => type === 'seq-item-ind')?.offset ?? offset;
}

/** Where a node's last value ends. The range of a block collection also covers comments that follow it. */
function endOf(node: ParsedNode): number {
  if (isMap(node) && !node.flow) {
    const last = node.items.at(-1);
    if (last) return endOf(last.value ?? last.key);
  }
  const last = isSeq(node) && !node.flow ? node.items.at(-1) : undefined;
  return last ? endOf(last) : node.range[1];
}
