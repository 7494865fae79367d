import { TemplateFault } from './error.js';

export interface Token {
  readonly type: 'text' | 'open' | 'close' | 'end' | (typeof IN_ACTION)[number][0];
  readonly text: string;
  readonly offset: number;
  readonly followsSpace: boolean;
}

const IN_ACTION = [
  ['string', /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.)*'/y],
  ['number', /[-+]?\.?\d(?:[eE][-+]|[\w.])*/y],
  ['field', /\.[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['variable', /\$[\p{L}\p{Nd}_]*/uy],
  ['word', /[\p{L}_][\p{L}\p{Nd}_]*/uy],
  ['sign', /:=|[=|(),.]/y],
] as const;

const SPACE = /[ \t\r\n]*/y;
const OPEN = /\{\{(-[ \t\r\n])?/y;
const CLOSE = /\}\}|[ \t\r\n]-\}\}[ \t\r\n]*/y;
const MAX_ACTION_LENGTH = 2 ** 20;
const MAX_TOKENS = 1_000_000;

/** The tokens of a template, with comments gone and trim markers applied. */
export class TokenStream {
  readonly #rest: Generator<Token, void>;
  #next: Token | undefined;
  #taken = 0;

  constructor(private readonly source: string) {
    this.#rest = scan(source);
  }

  peek(): Token {
    const end: Token = { type: 'end', text: '', offset: this.source.length, followsSpace: false };
    return (this.#next ??= this.#rest.next().value ?? end);
  }

  take(): Token {
    const token = this.peek();
    this.#next = undefined;
    if (++this.#taken > MAX_TOKENS) throw new TemplateFault('The template is too long.', token.offset);
    return token;
  }

  /** Takes the next token if it is this keyword or sign. */
  accept(text: string): boolean {
    const found = this.peek().text === text;
    if (found) this.take();
    return found;
  }

  close(): void {
    const { type, offset } = this.take();
    if (type !== 'close') throw new TemplateFault('Expected "}}" here.', offset);
  }
}

function* scan(source: string): Generator<Token, void> {
  for (let offset = 0; offset < source.length;) {
    const found = source.indexOf('{{', offset);
    const start = found < 0 ? source.length : found;
    const opener = matchAt(OPEN, source, start) ?? '';
    let end = start;
    while (opener.length > 2 && end > offset && ' \t\r\n'.includes(source.charAt(end - 1))) end--;
    if (end > offset) yield { type: 'text', text: source.slice(offset, end), offset, followsSpace: false };
    if (found < 0) return;
    const inside = start + opener.length;
    offset = source.startsWith('/*', inside) ? skipComment(source, inside) : yield* scanAction(source, start, inside);
  }
}

function skipComment(source: string, start: number): number {
  const end = source.indexOf('*/', start + 2);
  const closer = end < 0 ? undefined : matchAt(CLOSE, source, end + 2);
  if (closer === undefined) throw new TemplateFault('A comment must end with "*/}}" or "*/ -}}".', start);
  return end + 2 + closer.length;
}

/** Returns the offset at which the text goes on. */
function* scanAction(whole: string, start: number, inside: number): Generator<Token, number> {
  // A string of many megabytes would overflow the stack of the pattern that reads it.
  const source = whole.slice(0, start + MAX_ACTION_LENGTH);
  yield { type: 'open', text: '{{', offset: start, followsSpace: false };
  for (let position = inside; ;) {
    const offset = position + (matchAt(SPACE, source, position)?.length ?? 0);
    const followsSpace = offset > position;
    const closeAt = followsSpace && source.startsWith('-}}', offset) ? offset - 1 : offset;
    const closer = matchAt(CLOSE, whole, closeAt);
    if (closer !== undefined) {
      yield { type: 'close', text: '}}', offset, followsSpace };
      return closeAt + closer.length;
    }
    if (offset >= source.length) throw new TemplateFault('This action has no "}}".', start);
    const token = { ...readToken(source, offset), offset, followsSpace };
    yield token;
    position = offset + token.text.length;
  }
}

function readToken(source: string, offset: number): Pick<Token, 'type' | 'text'> {
  for (const [type, pattern] of IN_ACTION) {
    const text = matchAt(pattern, source, offset);
    if (text !== undefined) return { type, text };
  }
  const char = source.charAt(offset);
  if (char === '-') throw new TemplateFault('A name cannot hold "-". For such a key, write: index . "the-key"', offset);
  throw new TemplateFault(
    '"\'`'.includes(char) ? 'This quote is not closed.' : 'An action cannot hold this character.',
    offset,
  );
}

function matchAt(sticky: RegExp, source: string, offset: number): string | undefined {
  sticky.lastIndex = offset;
  return sticky.exec(source)?.[0];
}
