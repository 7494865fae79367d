import { print } from '../print.js';
import { compareText, isTrue, type List, type Value } from '../value.js';
import { toJson } from './encodings.js';
import { any, dict, fixed, type Functions, list, string, variadic } from './signature.js';

/** Sprig's, without those that change a map in place. */
export const collections: Functions = {
  list: variadic(0, any, (items) => items.map(stored)),
  first: fixed([list], (items) => items[0]),
  last: fixed([list], (items) => items.at(-1)),
  rest: fixed([list], (items) => items.slice(1)),
  initial: fixed([list], (items) => items.slice(0, -1)),
  append: fixed([list, any], (items, item) => [...items, stored(item)]),
  prepend: fixed([list, any], (items, item) => [stored(item), ...items]),
  concat: variadic(0, list, (lists) => lists.flat()),
  reverse: fixed([list], (items) => items.toReversed()),
  compact: fixed([list], (items) => items.filter(isTrue)),
  uniq: fixed([list], (items) => [...new Map(items.map((item) => [identity(item), item])).values()]),
  has: fixed([any, any], (item, items) => identities(list(items ?? [])).has(identity(item))),
  without: variadic(1, any, ([items, ...unwanted]) => without(list(items), identities(unwanted))),
  dict: variadic(0, any, pairUp),
  get: fixed([dict, string], (map, key) => (map.has(key) ? map.get(key) : '')),
  hasKey: fixed([dict, string], (map, key) => map.has(key)),
  keys: variadic(0, dict, (maps) => maps.flatMap((map) => [...map.keys()].sort(compareText))),
};

function stored(value: Value): Value {
  return value ?? null;
}

/** The same for values that are deeply equal. */
function identity(value: Value): string {
  return typeof stored(value) + toJson(value);
}

function identities(items: List): Set<string> {
  return new Set(items.map(identity));
}

function without(items: List, unwanted: ReadonlySet<string>): List {
  return items.filter((item) => !unwanted.has(identity(item)));
}

function pairUp(args: List): Value {
  const map = new Map<string, Value>();
  for (let index = 0; index < args.length; index += 2) {
    map.set(print(args[index]), index + 1 < args.length ? stored(args[index + 1]) : '');
  }
  return map;
}
