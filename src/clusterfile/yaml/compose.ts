import { Composer, CST, type Document, Lexer, Parser } from 'yaml';
import { MAX_DEPTH, MAX_ERRORS, MAX_SCALARS, MAX_TOKENS } from '../limits.js';
import type { Report } from '../report.js';

type OnError = (source: unknown, code: string, message: string, isWarning?: boolean) => void;

/** Runs the library within our limits. A document may not list all of its errors. */
export function compose(text: string, report: Report): Document.Parsed[] {
  const { env } = process;
  // For each token the library looks up LOG_TOKENS, which is slow, and if it is set prints the token: a password too.
  process.env = {};
  try {
    return [...newComposer().compose(tokenize(text, report), true)];
  } finally {
    process.env = env;
  }
}

function newComposer(): Composer {
  // The failsafe schema keeps `004217` and `1.30` as text. The library's check for duplicate keys is quadratic.
  const composer = new Composer({
    schema: 'failsafe',
    resolveKnownTags: false,
    uniqueKeys: false,
    keepSourceTokens: true,
  });
  // It has no option to stop at a number of errors, and takes a stack trace for each.
  const record = composer['onError'] as OnError;
  let errors = 0;
  composer['onError'] = ((source, code, message, isWarning) => {
    if (!isWarning && errors++ <= MAX_ERRORS) record(source, code, message);
  }) satisfies OnError;
  return composer;
}

/** Drives the parser by hand, to stop an enormous file before it fills the memory. */
function* tokenize(text: string, report: Report): Generator<CST.Token> {
  const parser = new Parser();
  let scalars = 0;
  let tokens = 0;
  let strays = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if ((lexeme === CST.SCALAR || /^["'*[{]/.test(lexeme)) && ++scalars > MAX_SCALARS) {
      report.abort(parser, `The file has more than ${MAX_SCALARS.toLocaleString('en')} keys and values.`);
    }
    if (++tokens > MAX_TOKENS) report.abort(parser, 'The file has more lines and punctuation than any cluster needs.');
    if (parser.stack.length > MAX_DEPTH) report.abort(parser, `This is nested more than ${MAX_DEPTH} levels deep.`);
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error' && ++strays > MAX_ERRORS) return;
    }
  }
  yield* parser.end();
}
