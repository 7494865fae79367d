import { TemplateFault } from '../error.js';
import { toText } from '../literal.js';
import { print } from '../print.js';
import {
  compareText,
  describeType,
  isDict,
  isList,
  isNil,
  isTrue,
  type List,
  StringDict,
  type Value,
} from '../value.js';
import { printf } from './printf.js';
import { any, fixed, type Functions, int, refuse, string, variadic } from './signature.js';

/** Those of Go's text/template itself. */
export const builtins: Functions = {
  not: fixed([any], (value) => !isTrue(value)),
  eq: variadic(2, any, ([first, ...others]) => others.some((other) => equals(first, other))),
  ne: fixed([any, any], (a, b) => !equals(a, b)),
  lt: fixed([any, any], (a, b) => compare(a, b) < 0),
  le: fixed([any, any], (a, b) => compare(a, b) <= 0),
  gt: fixed([any, any], (a, b) => compare(a, b) > 0),
  ge: fixed([any, any], (a, b) => compare(a, b) >= 0),
  len: fixed([any], (value) => BigInt(isDict(value) ? value.size : sequence(value).length)),
  index: variadic(1, any, ([value, ...keys]) => keys.reduce(lookUp, value ?? refuse('a list or a map', value))),
  slice: variadic(1, any, ([value, ...bounds]) => slice(value, bounds.map(int))),
  print: variadic(0, any, concatenate),
  println: variadic(0, any, (args) => `${args.map(print).join(' ')}\n`),
  printf: variadic(1, any, ([format, ...args]) => printf(string(format), args)),
};

function equals(a: Value, b: Value): boolean {
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (typeof a !== typeof b || typeof a === 'object') throw incomparable(a, b);
  return a === b;
}

function compare(a: Value, b: Value): number {
  if (typeof a === 'string' && typeof b === 'string') return compareText(a, b);
  if (typeof a === 'bigint' && typeof b === 'bigint') return Number(a - b);
  if (typeof a === 'number' && typeof b === 'number') return a - b;
  throw incomparable(a, b);
}

function incomparable(a: Value, b: Value): TemplateFault {
  return new TemplateFault(`Cannot compare ${describeType(a)} with ${describeType(b)}.`);
}

/** Go counts and indexes a string by its bytes. */
function sequence(value: Value): List | Buffer {
  if (typeof value === 'string') return Buffer.from(value);
  return isList(value) ? value : refuse('a string or a collection', value);
}

function lookUp(value: Value, key: Value): Value {
  if (isDict(value)) return value.get(string(key)) ?? (value instanceof StringDict ? '' : null);
  const [items, index] = [sequence(value), int(key)];
  if (index < 0 || index >= items.length) throw new TemplateFault('The index is out of range.');
  return Buffer.isBuffer(items) ? BigInt(items.readUInt8(index)) : items[index];
}

export function slice(value: Value, bounds: readonly number[]): Value {
  const items = sequence(value);
  const [start = 0, end = items.length] = bounds;
  if (bounds.length > 2) throw new TemplateFault('A third index is not supported.');
  if (start < 0 || start > end || end > items.length) throw new TemplateFault('The index is out of range.');
  return Buffer.isBuffer(items) ? toText(items.subarray(start, end)) : items.slice(start, end);
}

/** Go puts a space between two operands when neither is a string. */
function concatenate(args: List): string {
  const isSpaced = (index: number): boolean =>
    index > 0 && typeof args[index] !== 'string' && typeof args[index - 1] !== 'string';
  return args.map((arg, index) => (isSpaced(index) ? ' ' : '') + print(arg)).join('');
}
