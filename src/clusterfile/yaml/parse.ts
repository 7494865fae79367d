import type { Diagnostics } from '../diagnostics/report.js';
import { compose } from './compose.js';
import { explainSyntaxError, refuseForeignText } from './mistakes.js';
import { type Tree, TreeBuilder } from './tree.js';

/** Throws if the text is not YAML: what its documents would then seem to say is noise. */
export function parseDocuments(source: string, report: Diagnostics): Tree[] {
  const text = withLineFeeds(source);
  refuseForeignText(text, report);

  const builder = new TreeBuilder(report);
  const trees: Tree[] = [];
  let isSound = true;
  for (const { contents, errors } of compose(text, report)) {
    // Later errors on a line follow from its first.
    const lines = new Set<number>();
    for (const { code, pos } of errors) {
      const place = { offset: pos[0] };
      if (!lines.has(report.lineOf(place))) report.error(place, explainSyntaxError(code, text, place));
      lines.add(report.lineOf(place));
    }
    isSound &&= errors.length === 0;
    if (isSound && contents !== null) trees.push(builder.document(contents));
  }
  if (report.errorCount > 0) throw report.toError();
  return trees.filter((tree) => tree.type !== 'empty');
}

/** The library does not end a line at a lone carriage return. Offsets stay as they are. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r(?!\n)/g, '\n');
}
