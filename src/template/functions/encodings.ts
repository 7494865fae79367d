import { createHash } from 'node:crypto';
import { parse, stringify } from 'yaml';
import { TemplateFault } from '../error.js';
import { toText } from '../literal.js';
import { isDict, isList, isNil, sortedEntries, toValue, type Value } from '../value.js';
import { any, dict, fixed, type Functions, list, string } from './signature.js';

const BASE64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Where Sprig and sealos return the text of an error as if it were the result, these throw. */
export const encodings: Functions = {
  b64enc: fixed([string], (text) => Buffer.from(text).toString('base64')),
  b64dec: fixed([string], decodeBase64),
  sha256sum: fixed([string], (text) => createHash('sha256').update(text).digest('hex')),
  toJson: fixed([any], toJson),
  toYaml: fixed([any], toYaml),
  fromJson: fixed([string], (text) => dict(fromJson(text))),
  fromJsonArray: fixed([string], (text) => list(fromJson(text) ?? [])),
  fromYaml: fixed([string], (text) => dict(fromYaml(text))),
  fromYamlArray: fixed([string], (text) => list(fromYaml(text) ?? [])),
};

/** As Go writes it: keys in order, and what HTML would mind escaped. */
export function toJson(value: Value): string {
  if (isNil(value)) return 'null';
  if (isList(value)) return `[${value.map(toJson).join(',')}]`;
  if (typeof value === 'string') return JSON.stringify(value).replace(/[<>&\u2028\u2029]/g, escapeForJson);
  if (!isDict(value)) return String(value);
  const members = sortedEntries(value).map(([key, item]) => `${toJson(key)}:${toJson(item)}`);
  return `{${members.join(',')}}`;
}

function escapeForJson(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Kubernetes reads YAML 1.1, in which a bare `yes` or `on` is no string. */
function toYaml(value: Value): string {
  const style = { indentSeq: false, lineWidth: 0, sortMapEntries: true, aliasDuplicateObjects: false };
  return stringify(value ?? null, { ...style, compat: 'yaml-1.1' }).replace(/\n$/, '');
}

function fromJson(text: string): Value {
  return decode('JSON', () => JSON.parse(text));
}

function fromYaml(text: string): Value {
  // The library's check for duplicate keys is quadratic. As in a values file, the last wins.
  return decode('YAML', () => parse(text, { merge: true, uniqueKeys: false, logLevel: 'error' }));
}

function decode(language: string, read: () => unknown): Value {
  try {
    return toValue(read());
  } catch {
    // The parser's message quotes the text.
    throw new TemplateFault(`The text is not ${language}.`);
  }
}

function decodeBase64(wrapped: string): string {
  const text = wrapped.replace(/[\r\n]/g, '');
  if (text.length % 4 !== 0 || !BASE64.test(text)) throw new TemplateFault('The text is not base64.');
  return toText(Buffer.from(text, 'base64'));
}
