import type { Diagnostics } from '../diagnostics/report.js';
import { compose } from './compose.js';
import { explainSyntaxError, refuseForeignText } from './mistakes.js';
import { type Tree, TreeBuilder } from './tree.js';

/** Throws on any syntax error, because checking the documents after one would give misleading errors. */
export function parseDocuments(source: string, report: Diagnostics): Tree[] {
  const text = withLineFeeds(source);
  refuseForeignText(text, report);

  const builder = new TreeBuilder(report);
  const trees: Tree[] = [];
  let isValid = true;
  for (const { contents, errors } of compose(text, report)) {
    // Later errors on a line follow from its first.
    const lines = new Set<number>();
    for (const { code, pos } of errors) {
      const place = { offset: pos[0] };
      if (!lines.has(report.lineOf(place))) report.error(place, explainSyntaxError(code, text, place));
      lines.add(report.lineOf(place));
    }
    isValid &&= errors.length === 0;
    if (isValid && contents !== null) trees.push(builder.document(contents));
  }
  if (report.errorCount > 0) throw report.toError();
  return trees.filter((tree) => tree.type !== 'empty');
}

/** The library does not end a line at a lone carriage return. Offsets stay as they are. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}
