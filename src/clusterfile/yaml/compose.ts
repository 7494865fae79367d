import { Composer, CST, type Document, Lexer, Parser } from 'yaml';
import type { Diagnostics } from '../diagnostics/report.js';
import { REPLACEMENT_CHARACTER } from '../encoding.js';
import {
  MAX_DEPTH,
  MAX_DOCUMENTS,
  MAX_ERRORS,
  MAX_ESCAPES,
  MAX_INDICATORS_PER_SCALAR,
  MAX_SCALARS,
  MAX_TOKENS,
  SPARE_INDICATORS,
} from '../limits.js';

/** The failsafe schema keeps `004217` and `1.30` as text. The library's check for duplicate keys is quadratic. */
const OPTIONS = { schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, keepSourceTokens: true };

/** Parses the text with the yaml library, within the limits on a file's size. */
export function compose(text: string, report: Diagnostics): Document.Parsed[] {
  const tokens = [...tokenize(text, report)];
  // The library makes an Error of every mistake, with no limit, and their stack traces are most of the cost.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return [...new Composer(OPTIONS).compose(tokens, true)];
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Drives the parser by hand, to stop an enormous file before it fills the memory. */
function* tokenize(text: string, report: Diagnostics): Generator<CST.Token> {
  const parser = new Parser();
  const counts = { tokens: 0, scalars: 0, indicators: 0, documents: 0, escapes: 0 };
  let errorTokens = 0;
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    // The text of an unquoted scalar follows a marker, and may look like any other token.
    const type = previous === CST.SCALAR ? 'text' : CST.tokenType(lexeme);
    previous = lexeme;
    count(type, counts);
    if (type === 'double-quoted-scalar') counts.escapes += lexeme.split('\\', MAX_ESCAPES + 2).length - 1;
    const excess = findExcess(counts, parser.stack.length);
    if (excess !== undefined) report.abort(parser, excess);

    const invalid = type === 'comment' ? -1 : lexeme.indexOf(REPLACEMENT_CHARACTER);
    if (invalid >= 0)
      report.error({ offset: parser.offset + invalid }, 'This has bytes that are not UTF-8. Save the file as UTF-8.');

    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error' && ++errorTokens > MAX_ERRORS) return;
    }
  }
  yield* parser.end();
}

type Counts = Record<'tokens' | 'scalars' | 'indicators' | 'documents' | 'escapes', number>;

function count(type: CST.TokenType | 'text' | null, counts: Counts): void {
  counts.tokens++;
  switch (type) {
    case 'text':
    case 'space':
    case 'newline':
    case 'comment':
      break;
    case 'scalar':
    case 'single-quoted-scalar':
    case 'double-quoted-scalar':
    case 'alias':
    case 'flow-map-start':
    case 'flow-seq-start':
      counts.scalars++;
      break;
    case 'doc-start':
    case 'doc-end':
    case 'directive-line':
      counts.documents++;
      break;
    default:
      counts.indicators++;
  }
}

function findExcess({ tokens, scalars, indicators, documents, escapes }: Counts, depth: number): string | undefined {
  if (scalars > MAX_SCALARS) return `The file has more than ${MAX_SCALARS.toLocaleString('en')} keys and values.`;
  if (documents > MAX_DOCUMENTS)
    return `The file has more than ${MAX_DOCUMENTS.toLocaleString('en')} document markers, such as "---".`;
  if (escapes > MAX_ESCAPES) return `The file has more than ${MAX_ESCAPES.toLocaleString('en')} backslash escapes.`;
  if (tokens > MAX_TOKENS || indicators > SPARE_INDICATORS + MAX_INDICATORS_PER_SCALAR * scalars)
    return 'The file has more lines and punctuation than any cluster needs.';
  return depth > MAX_DEPTH ? `This is nested more than ${MAX_DEPTH} levels deep.` : undefined;
}
