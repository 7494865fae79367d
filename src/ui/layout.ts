import { stripVTControlCharacters } from 'node:util';
import type { Problem } from '../model/problem.js';
import type { Paint } from './terminal.js';

/** Text after a lead, wrapped between words and with its later lines under its first. A command is never broken. */
export function wrapHanging(lead: string, text: string, width: number): string {
  const indent = Math.min(lengthOf(lead), Math.floor(width / 3));
  const lines: string[] = [];
  let line = lead;
  for (const paragraph of text.split('\n')) {
    let isEmpty = true;
    for (const word of paragraph.match(/(?<=: )muster .*|\S+ */g) ?? []) {
      if (!isEmpty && lengthOf(line + word.trimEnd()) > width) {
        lines.push(line);
        line = ' '.repeat(indent);
      }
      line += word;
      isEmpty = false;
    }
    lines.push(line);
    line = ' '.repeat(indent);
  }
  return lines.map((each) => each.trimEnd()).join('\n');
}

export function renderProblem(lead: string, { message, next }: Problem, paint: Paint, width: number): string {
  const indent = ' '.repeat(lengthOf(lead));
  return [wrapHanging(lead, message, width), paint.bold(wrapHanging(indent, next, width))].join('\n');
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, text.length), 0);
}

function lengthOf(text: string): number {
  return text.includes('\u001b') ? stripVTControlCharacters(text).length : text.length;
}
