import type { Place } from '../diagnostics/report.js';
import type { Tree } from './tree.js';

/** What a part of a document may hold, as plain data. `T` is what reading it gives. */
export type Shape<T = unknown> = { readonly reads?: T } & (
  | { readonly type: 'text'; readonly keepEmpty?: boolean }
  | { readonly type: 'format'; readonly expected: string; readonly parse: (text: string) => unknown }
  | { readonly type: 'integer'; readonly min: number; readonly max: number }
  | { readonly type: 'boolean' }
  | { readonly type: 'choice'; readonly choices: readonly string[] }
  | { readonly type: 'list'; readonly item: Shape }
  | { readonly type: 'dictionary'; readonly value: Shape }
  | { readonly type: 'listOrDictionary'; readonly list: Shape; readonly dictionary: Shape }
  | { readonly type: 'shorthand'; readonly key: string; readonly inner: Shape }
  | { readonly type: 'located'; readonly inner: Shape }
  | { readonly type: 'anything' }
  | RecordShape
);

export interface RecordShape extends RecordOptions {
  readonly type: 'record';
  readonly fields: Fields;
  /** The same fields, each with its name in the usual case. */
  readonly byLowerCase: ReadonlyMap<string, readonly [string, Shape]>;
}

interface RecordOptions {
  /** Any other key is an error, or a warning and then either ignored or passed on. */
  readonly unknownKeys: 'error' | 'ignore' | 'pass';
  /** Common wrong names, in lower case, each with the field to suggest. */
  readonly synonyms?: Readonly<Record<string, string>>;
}

export type Fields = Readonly<Record<string, Shape>>;
export type Read<S> = S extends { readonly reads?: infer T } ? Exclude<T, undefined> : never;

export interface Located<T> extends Place {
  readonly value: T;
  readonly tree: Tree;
}

/** The text as written, so `004217` keeps its zeros. An empty one counts as not given. */
export const text: Shape<string> = { type: 'text' };
export const textOrEmpty: Shape<string> = { type: 'text', keepEmpty: true };
export const boolean: Shape<boolean> = { type: 'boolean' };
export const anything: Shape = { type: 'anything' };

export function integer(min = Number.MIN_SAFE_INTEGER, max = Number.MAX_SAFE_INTEGER): Shape<number> {
  return { type: 'integer', min, max };
}

/** Text that `parse` accepts. `expected` completes the sentence "… must be". */
export function format<T>(expected: string, parse: (text: string) => T | undefined): Shape<T> {
  return { type: 'format', expected, parse };
}

export function choice<T extends string>(choices: readonly T[]): Shape<T> {
  return { type: 'choice', choices };
}

/** A lone scalar is read as a list of one. */
export function list<T>(item: Shape<T>): Shape<T[]> {
  return { type: 'list', item };
}

/** A mapping whose keys are the user's own, and keep their spelling. */
export function dictionary<T>(value: Shape<T>): Shape<Record<string, T>> {
  return { type: 'dictionary', value };
}

export function listOrDictionary<L, D>(item: Shape<L>, value: Shape<D>): Shape<L[] | Record<string, D>> {
  return { type: 'listOrDictionary', list: list(item), dictionary: dictionary(value) };
}

/** A mapping of known keys, which match in either case. Every field is optional. */
export function record<F extends Fields>(fields: F, options: RecordOptions): Shape<{ [K in keyof F]?: Read<F[K]> }> {
  const byLowerCase = new Map(Object.entries(fields).map((field) => [field[0].toLowerCase(), field]));
  return { type: 'record', fields, byLowerCase, ...options };
}

/** A record that may also be written as the value of one of its keys alone. */
export function shorthand<T>(key: keyof T & string, inner: Shape<T>): Shape<T> {
  return { type: 'shorthand', key, inner };
}

/** Keeps the value's place, for the checks that a shape cannot express. */
export function located<T>(inner: Shape<T>): Shape<Located<T>> {
  return { type: 'located', inner };
}
