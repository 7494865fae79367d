import type { ErrorCode } from 'yaml';
import type { Diagnostics, Place } from '../diagnostics/report.js';

export const UNRENDERED_TEMPLATE =
  'This looks like an unrendered Go template. Give it --values, --set or --env; or, if it is text, put it in quotes.';

const NO_BREAK_SPACE = 'This line has a no-break space, as text from a web page often does. Use plain spaces.';

/** Text that gets pasted into a Clusterfile by mistake. Only the first match is reported. */
const FOREIGN_TEXT: readonly (readonly [RegExp, string])[] = [
  [/\0/, 'This has zero bytes, so it is binary, UTF-32, or UTF-16 with no byte order mark. Save it as UTF-8.'],
  [/^(\W\[[\d;]+m)?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d/m, 'This line is log output, not YAML. Delete it.'],
  // eslint-disable-next-line no-control-regex
  [/\x1b\[[\d;]*m/, "This line has a terminal's colour codes. Delete them."],
  [/^(<{7}|>{7}) /m, 'This line marks a merge conflict. Resolve it.'],
  [/^```/m, 'This line is a Markdown code fence, not YAML. Delete it.'],
  [/^ {0,2}(-|\w{1,40}:)?\u00A0/m, NO_BREAK_SPACE],
];

const INDENTATION = 'Check the indentation here and on the line above, and that a space follows each key\'s ":".';
const QUOTING = 'If this is text with punctuation in it, put it in single quotes.';

// The library's own messages are never shown, because they repeat the source, and the source may be a password.
const SYNTAX_ERRORS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'A backslash in double quotes starts an escape. Use single quotes.',
  BAD_INDENT: 'This is not indented as its neighbours are, or a bracket above it is not closed.',
  BLOCK_AS_IMPLICIT_KEY: `${INDENTATION} Text that holds ": " needs quotes.`,
  MISSING_CHAR: `A closing quote or bracket, a ",", a ":" or a "-" is missing. ${INDENTATION}`,
  MULTILINE_IMPLICIT_KEY: `This is not "key: value". ${INDENTATION}`,
  TAB_AS_INDENT: 'Indent with spaces, not tabs.',
};

export function refuseForeignText(text: string, report: Diagnostics): void {
  for (const [pattern, message] of FOREIGN_TEXT) {
    const offset = text.search(pattern);
    if (offset >= 0) report.abort({ offset }, message);
  }
}

export function explainSyntaxError(code: ErrorCode, text: string, { offset }: Place): string {
  const nearby = text.slice(Math.max(offset - 50, 0), offset + 2);
  if (/[ ,[]\[[\da-f]*:[\da-f:.]+\]:?\d?$/i.test(nearby)) return 'Put an IPv6 address in quotes: "[2001:db8::1]:22".';
  if (/(^|\s)\{\{[^\n]*$/.test(nearby)) return UNRENDERED_TEMPLATE;
  const [line = ''] = text.slice(offset, offset + 80).split('\n');
  if (line.includes('\u00A0')) return NO_BREAK_SPACE;
  if (line.includes('\uFF1A')) return 'This line has a full-width colon. Use ":" and a space.';
  return `Invalid YAML. ${SYNTAX_ERRORS[code] ?? QUOTING}`;
}
