import { LineCounter } from 'yaml';
import type { Rendering } from '../../template/render.js';

interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** To be appended to a message about this place. */
  readonly note?: string;
}

/** Tells where an offset in the text that is read was written. */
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

/** Copied text is found where it stands in the template, and an action's output at that action. */
export function renderedSource(template: Source, { text, spans }: Rendering): Source {
  const inRendered = locatorOf('', text);
  // Its binary search finds the span of an offset as well as it finds a line.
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

/** The documents of both, each still found in its own file. */
export function appendSource(first: Source, second: Source): Source {
  const head = first.text + (first.text.endsWith('\n') ? '' : '\n') + DOCUMENT_BREAK;
  return {
    text: head + second.text,
    locate: (offset) => (offset < head.length ? first.locate(offset) : second.locate(offset - head.length)),
  };
}
