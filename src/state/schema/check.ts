import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';

/**
 * A schema for every field of a model type. A field that is added to the type does not compile until it has one here,
 * and an optional field needs `.optional()`, because older records lack it.
 */
export type SchemaFields<Model> = {
  readonly [Key in keyof Model]-?: undefined extends Model[Key]
    ? z.ZodOptional<z.ZodType<Model[Key]>>
    : z.ZodType<Model[Key]>;
};

type Fail = (why: string) => Error;

/** Keys that a newer muster has added are accepted, and `check` keeps them. */
export function object<Model>(shape: SchemaFields<Model>): z.ZodType<Model> {
  return z.object(shape as z.ZodRawShape) as z.ZodType as z.ZodType<Model>;
}

/** The values are written as keys, so that the compiler finds one that is left out. */
export function oneOf<Value extends string>(values: Record<Value, true>): z.ZodType<Value> {
  return z.enum(Object.keys(values) as Value[]);
}

export const string = z.string();
export const strings = z.array(string);
export const stringByKey = z.record(string, string);
export const document = z.record(string, z.unknown());

/** A path on a host, with no ".." and no control character. */
export const absolutePath = string.refine(
  (path) => path.startsWith('/') && !path.split('/').includes('..') && !/\p{Cc}/u.test(path),
  'expected an absolute path without ".."',
);

/**
 * Returns the value itself and not zod's copy, so that unknown keys and the order of keys survive to the next write. An
 * error names the field, prefixed with `within`, and never shows its value.
 */
export function check<Model>(
  schema: z.ZodType<Model>,
  value: unknown,
  fail: Fail,
  within: readonly PropertyKey[] = [],
): Model {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (!issue) return value as Model;
  const field = toDotPath([...within, ...issue.path]) || 'its content';
  throw fail(`${field} is not valid (${issue.message.replace(/^Invalid \w+: /, '')})`);
}

export function parseObject(json: string, fail: Fail): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw fail('it is not valid JSON');
  }
  return check(document, value, fail);
}
