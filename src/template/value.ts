import { TemplateFault } from './error.js';
import { checkDepth, ENTRY_SIZE } from './limits.js';

/** A bigint is Go's int, a number its float64, null a nil, and undefined a missing key. Values never change. */
export type Value = undefined | null | boolean | bigint | number | string | List | Dict;
export type List = readonly Value[];
export type Dict = ReadonlyMap<string, Value>;

/** Go's `map[string]string`, for which `index` gives "" instead of nil. */
export class StringDict extends Map<string, string> {}

export const isList = (value: Value): value is List => Array.isArray(value);
export const isDict = (value: Value): value is Dict => value instanceof Map;
export const isNil = (value: unknown): value is null | undefined => value === null || value === undefined;

/** Copies a template's data. Objects become maps, so no field can reach a prototype. */
export function toRootValue(data: unknown): Value {
  const root = toValue(data);
  const isFlat = isDict(root) && [...root.values()].every((value) => typeof value === 'string');
  return isFlat ? new StringDict(root as ReadonlyMap<string, string>) : root;
}

export function toValue(data: unknown, depth = 0): Value {
  checkDepth(depth);
  if (typeof data === 'number') return Number.isSafeInteger(data) ? BigInt(data) : data;
  if (typeof data === 'string' || typeof data === 'boolean' || typeof data === 'bigint' || isNil(data)) return data;
  if (typeof data !== 'object') throw new TemplateFault(`The data holds a ${typeof data}.`);
  if (Array.isArray(data)) return data.map((item) => toValue(item, depth + 1));
  const entries: [unknown, unknown][] = data instanceof Map ? [...data] : Object.entries(data);
  const present = entries.filter(([, value]) => value !== undefined);
  return new Map(present.map(([key, value]) => [String(key), toValue(value, depth + 1)]));
}

export function isTrue(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  return isDict(value) ? value.size > 0 : Boolean(value);
}

/** Go orders strings by their UTF-8 bytes, and JavaScript by UTF-16 units. */
export function compareText(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function sortedEntries(dict: Dict): [string, Value][] {
  return [...dict].sort(([a], [b]) => compareText(a, b));
}

export function describeType(value: Value): string {
  if (isNil(value)) return 'a missing value';
  if (typeof value === 'object') return isList(value) ? 'a list' : 'a map';
  if (typeof value === 'bigint') return 'an integer';
  return typeof value === 'number' ? 'a float' : `a ${typeof value}`;
}

interface Extent {
  readonly size: number;
  readonly depth: number;
}

const extents = new WeakMap<List | Dict, Extent>();

/** How large a value is once written out. Remembered, because `list $x $x` doubles it at no cost. */
export function extentOf(value: Value): Extent {
  if (typeof value !== 'object' || value === null)
    return { size: typeof value === 'string' ? value.length : 0, depth: 0 };
  const known = extents.get(value);
  if (known) return known;
  const extent = { size: 0, depth: 1 };
  for (const part of isList(value) ? value : [...value].flat()) {
    const { size, depth } = extentOf(part);
    extent.size += ENTRY_SIZE + size;
    extent.depth = Math.max(extent.depth, depth + 1);
  }
  extents.set(value, extent);
  return extent;
}
