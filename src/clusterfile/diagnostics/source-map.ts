import { LineCounter } from 'yaml';
import type { Rendering } from '../../template/render.js';

interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** To be appended to a message about this place. */
  readonly note?: string;
}

/** Maps an offset in the parsed text to the file, line and column where it was written. */
export type Locator = (offset: number) => Position;

export interface Source {
  readonly text: string;
  readonly locate: Locator;
}

const DOCUMENT_BREAK = '---\n';

export function sourceOf(file: string, text: string): Source {
  return { text, locate: locatorOf(file, text) };
}

export function locatorOf(file: string, text: string): Locator {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const match of text.matchAll(/\r\n?|\n/g)) lines.addNewLine(match.index + match[0].length);
  return (offset) => {
    const { line, col: column } = lines.linePos(offset);
    return { file, line, column };
  };
}

/** Literal text maps to its place in the template, and the output of an action maps to that action. */
export function renderedSource(template: Source, { text, spans }: Rendering): Source {
  const inRendered = locatorOf('', text);
  // LineCounter is used here only for its binary search, which finds the span that holds an offset.
  const starts = new LineCounter();
  for (const { start } of spans) starts.addNewLine(start);
  const locate: Locator = (offset) => {
    const span = spans[starts.linePos(offset).line - 1];
    if (span?.copied) return template.locate(span.origin + offset - span.start);
    const note = ` (In what this action wrote: line ${inRendered(offset).line} of the rendered text.)`;
    return span ? { ...template.locate(span.origin), note } : template.locate(0);
  };
  return { text, locate };
}

/** Joins two sources. Each position still maps to the file that it came from. */
export function appendSource(first: Source, second: Source): Source {
  const head = first.text + (first.text.endsWith('\n') ? '' : '\n') + DOCUMENT_BREAK;
  return {
    text: head + second.text,
    locate: (offset) => (offset < head.length ? first.locate(offset) : second.locate(offset - head.length)),
  };
}
