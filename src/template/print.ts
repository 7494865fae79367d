import { isList, isNil, sortedEntries, type Value } from './value.js';

export const NO_VALUE = '<no value>';

const ESCAPES = new Map([...'\x07\b\f\n\r\t\v"\\'].map((char, index) => [char, `\\${'abfnrtv"\\'.charAt(index)}`]));

/** As Go's `%v`. */
export function print(value: Value): string {
  if (isNil(value)) return '<nil>';
  if (typeof value === 'number') return printFloat(value);
  if (typeof value !== 'object') return String(value);
  if (isList(value)) return `[${value.map(print).join(' ')}]`;
  const entries = sortedEntries(value).map(([key, item]) => `${key}:${print(item)}`);
  return `map[${entries.join(' ')}]`;
}

/** As Go's `%q`. */
export function goQuote(text: string): string {
  return `"${text.replace(/["\\]|[^ \p{L}\p{M}\p{N}\p{P}\p{S}]/gu, escape)}"`;
}

function escape(char: string): string {
  const code = char.codePointAt(0) ?? 0;
  const [letter, digits] = code < 0x80 ? ['x', 2] : code < 0x10000 ? ['u', 4] : ['U', 8];
  return ESCAPES.get(char) ?? `\\${letter}${code.toString(16).padStart(digits, '0')}`;
}

function printFloat(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'NaN' : value > 0 ? '+Inf' : '-Inf';
  const magnitude = Math.abs(value);
  if (value === 0 || (magnitude >= 1e-4 && magnitude < 1e6)) return String(value);
  return value.toExponential().replace(/(?<=e[-+])\d$/, '0$&');
}
