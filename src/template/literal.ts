import { isUtf8 } from 'node:buffer';
import { TemplateFault } from './error.js';

const ESCAPE = /(\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.))/;
const CONTROLS = new Map([...'abfnrtv\\'].map((letter, index) => [letter, '\x07\b\f\n\r\t\v\\'.charAt(index)]));

/** The text of a Go literal in any of its three quotes. */
export function unquote(literal: string): string {
  const [mark, body] = [literal.charAt(0), literal.slice(1, -1)];
  if (mark === '`') return body.replaceAll('\r', '');
  const parts = body
    .split(ESCAPE)
    .map((part, index) => (index % 2 ? unescape(part.slice(1), mark) : Buffer.from(part)));
  return toText(Buffer.concat(parts));
}

export function parseCharacter(literal: string): bigint {
  const [char, ...others] = unquote(literal);
  if (char === undefined || others.length > 0)
    throw new TemplateFault('Single quotes hold one character. Use double quotes.');
  return BigInt(char.codePointAt(0) ?? 0);
}

export function parseNumber(literal: string): bigint | number {
  const isFloat = /^[-+]?[\d.]*([.]|\d[eE][-+]?\d)\d*$/.test(literal) && Number.isFinite(Number(literal));
  const value = isFloat ? Number(literal) : parseInteger(literal);
  if (value === undefined) throw new TemplateFault('This is not a 64-bit integer or a decimal float.');
  return value;
}

/** As Go reads an integer: a leading zero means octal. */
export function parseInteger(text: string): bigint | undefined {
  const pattern = /^([-+]?)(0x(?:_?[\da-f])+|0b(?:_?[01])+|0o(?:_?[0-7])+|0(?:_?[0-7])*|[1-9](?:_?\d)*)$/i;
  const [, sign, digits] = (text.length <= 128 && pattern.exec(text)) || [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replaceAll('_', '').replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -magnitude : magnitude;
  return BigInt.asIntN(64, value) === value ? value : undefined;
}

/** A Go string may hold any bytes. Ours hold text, and would silently mangle the rest. */
export function toText(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new TemplateFault('Strings that are not UTF-8 are not supported.');
  return bytes.toString();
}

function unescape(escape: string, mark: string): Buffer {
  const plain = escape === mark ? mark : CONTROLS.get(escape);
  if (plain !== undefined) return Buffer.from(plain);
  const code = /^\d/.test(escape) ? parseInt(escape, 8) : parseInt(escape.slice(1), 16);
  if (escape.length === 3) return Buffer.of(code);
  if (escape.length === 1 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
    throw new TemplateFault('This string has an unknown escape.');
  }
  return Buffer.from(String.fromCodePoint(code));
}
