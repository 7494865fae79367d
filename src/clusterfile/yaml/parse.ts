import { Composer, CST, Lexer, Parser } from 'yaml';
import { MAX_DEPTH, MAX_SCALARS, MAX_TOKENS } from '../limits.js';
import type { Report } from '../report.js';
import { explainSyntaxError, refuseForeignText } from './mistakes.js';
import { type Tree, TreeBuilder } from './tree.js';

/** Throws if the text is not YAML: what its documents would then seem to say is noise. */
export function parseDocuments(source: string, report: Report): Tree[] {
  const text = withLineFeeds(source);
  refuseForeignText(text, report);

  // The failsafe schema keeps `004217` and `1.30` as text. The library's check for duplicate keys is quadratic.
  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false, keepSourceTokens: true });
  const builder = new TreeBuilder(report);
  const trees: Tree[] = [];
  for (const { contents, errors } of composer.compose(tokenize(text, report), true)) {
    // Later errors on a line follow from its first.
    const lines = new Set<number>();
    for (const { code, pos } of errors) {
      const place = { offset: pos[0] };
      if (!lines.has(report.lineOf(place))) report.error(place, explainSyntaxError(code, text, place));
      lines.add(report.lineOf(place));
    }
    if (errors.length === 0 && contents !== null) trees.push(builder.document(contents));
  }
  if (report.errorCount > 0) throw report.toError();
  return trees.filter((tree) => tree.type !== 'empty');
}

/** The library does not end a line at a lone carriage return. Offsets stay as they are. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}

/** Drives the parser by hand, to stop an enormous file before it fills the memory. */
function* tokenize(text: string, report: Report): Generator<CST.Token> {
  const parser = new Parser();
  let scalars = 0;
  let tokens = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if ((lexeme === CST.SCALAR || /^["'*[{]/.test(lexeme)) && ++scalars > MAX_SCALARS) {
      report.abort(parser, `The file has more than ${MAX_SCALARS.toLocaleString('en')} keys and values.`);
    }
    if (++tokens > MAX_TOKENS) report.abort(parser, 'The file has more lines and punctuation than any cluster needs.');
    if (parser.stack.length > MAX_DEPTH) report.abort(parser, `This is nested more than ${MAX_DEPTH} levels deep.`);
    yield* parser.next(lexeme);
  }
  yield* parser.end();
}
