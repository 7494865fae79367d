import { stripVTControlCharacters } from 'node:util';
import { formatCommand, partsOf, type Text } from '../model/advice.js';

/** Puts `text` after `lead`, and wraps it between words with a hanging indent. A command is never broken. */
export function wrapHanging(lead: string, text: Text, width: number): string {
  const indent = ' '.repeat(Math.min(lengthOf(lead), Math.floor(width / 3)));
  const lines: string[] = [];
  let line = lead;
  let isEmpty = true;
  for (const word of splitIntoWords(text)) {
    if (word === '\n' || (!isEmpty && lengthOf(line + word.trimEnd()) > width)) {
      lines.push(line);
      line = indent;
    }
    isEmpty = word === '\n';
    if (!isEmpty) line += word;
  }
  return [...lines, line].map((each) => each.trimEnd()).join('\n');
}

/** Each word has the spaces that follow it. A command is one word, and so is a line break. */
function splitIntoWords(text: Text): string[] {
  return partsOf(text).flatMap((part) =>
    typeof part === 'string' ? (part.match(/\n|\S+ *|^ +/g) ?? []) : formatCommand(part),
  );
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, text.length), 0);
}

function lengthOf(text: string): number {
  return text.includes('\u001b') ? stripVTControlCharacters(text).length : text.length;
}
