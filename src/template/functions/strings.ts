import { TemplateFault } from '../error.js';
import { checkSize, ENTRY_SIZE } from '../limits.js';
import { goQuote, print } from '../print.js';
import { compareText, isList, isNil, StringDict, type Value } from '../value.js';
import { slice } from './builtins.js';
import { any, fixed, type Functions, int, string, variadic } from './signature.js';

const isSpace = (char: string): boolean => /\p{White_Space}/u.test(char);

/** Sprig's. The text comes last, so that it can be piped in. */
export const stringFunctions: Functions = {
  toString: fixed([any], print),
  toStrings: fixed([any], toStrings),
  quote: variadic(0, any, (args) => toStrings(args).map(goQuote).join(' ')),
  squote: variadic(0, any, (args) => join(' ', toStrings(args).map(singleQuote))),
  cat: variadic(0, any, (args) => join(' ', toStrings(args))),
  upper: fixed([string], (text) => mapCase(text, (char) => char.toUpperCase())),
  lower: fixed([string], (text) => mapCase(text, (char) => char.toLowerCase())),
  trim: fixed([string], (text) => trim(text, isSpace)),
  trimAll: fixed([string, string], trimAll),
  trimPrefix: fixed([string, string], (prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: fixed([string, string], (end, text) => (end && text.endsWith(end) ? text.slice(0, -end.length) : text)),
  nospace: fixed([string], (text) => text.replace(/\p{White_Space}/gu, '')),
  contains: fixed([string, string], (part, text) => text.includes(part)),
  hasPrefix: fixed([string, string], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fixed([string, string], (suffix, text) => text.endsWith(suffix)),
  replace: fixed([string, string, string], replace),
  repeat: fixed([int, string], repeat),
  indent: fixed([int, string], indent),
  nindent: fixed([int, string], (spaces, text) => `\n${indent(spaces, text)}`),
  trunc: fixed([int, string], truncate),
  substr: fixed([int, int, string], substring),
  join: fixed([string, any], (separator, items) => join(separator, toStrings(items))),
  sortAlpha: fixed([any], (items) => (isList(items) ? toStrings(items).sort(compareText) : [print(items)])),
  splitList: fixed([string, string], split),
  split: fixed([string, string], (separator, text) => numbered(split(separator, text))),
  splitn: fixed([string, int, string], (separator, count, text) => numbered(splitAtMost(separator, count, text))),
};

function toStrings(value: Value): string[] {
  return (isList(value) ? value : [value]).filter((item) => !isNil(item)).map(print);
}

function singleQuote(text: string): string {
  return `'${text}'`;
}

/** Go maps one character to one, so "ß" does not become "SS". */
function mapCase(text: string, map: (char: string) => string): string {
  return text.replace(/\p{L}/gu, (char) => (map(char).length === char.length ? map(char) : char));
}

function trim(text: string, isCut: (char: string) => boolean): string {
  const chars = [...text];
  const isKept = (char: string): boolean => !isCut(char);
  return chars.slice(chars.findIndex(isKept), chars.findLastIndex(isKept) + 1).join('');
}

function trimAll(cutset: string, text: string): string {
  const cut = new Set(cutset);
  return trim(text, (char) => cut.has(char));
}

function replace(old: string, replacement: string, text: string): string {
  return join(replacement, old === '' ? ['', ...split('', text), ''] : text.split(old));
}

function repeat(count: number, text: string): string {
  if (count < 0) throw new TemplateFault('The count is negative.');
  checkSize(count * text.length);
  return text && text.repeat(count);
}

function indent(spaces: number, text: string): string {
  const margin = repeat(spaces, ' ');
  return margin + replace('\n', `\n${margin}`, text);
}

function truncate(count: number, text: string): Value {
  const length = Buffer.byteLength(text);
  return slice(text, count < 0 ? [Math.max(length + count, 0)] : [0, Math.min(count, length)]);
}

function substring(start: number, end: number, text: string): Value {
  if (start < 0) return slice(text, [0, end]);
  return slice(text, end < 0 || end > Buffer.byteLength(text) ? [start] : [start, end]);
}

function join(separator: string, parts: readonly string[]): string {
  checkSize(separator.length * (parts.length - 1));
  return parts.join(separator);
}

function split(separator: string, text: string): string[] {
  if (separator === '') checkSize(text.length * ENTRY_SIZE);
  const parts = separator === '' ? [...text] : text.split(separator);
  checkSize(parts.length * ENTRY_SIZE);
  return parts;
}

function splitAtMost(separator: string, count: number, text: string): string[] {
  const parts = split(separator, text);
  if (count < 0 || count >= parts.length) return parts;
  return count === 0 ? [] : [...parts.slice(0, count - 1), parts.slice(count - 1).join(separator)];
}

function numbered(parts: readonly string[]): StringDict {
  return new StringDict(parts.map((part, index) => [`_${index}`, part]));
}
