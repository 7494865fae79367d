import { z } from 'zod';

/** A schema for each field of a model type. */
export type SchemaFields<Model> = { readonly [Key in keyof Model]: z.ZodType<Model[Key]> };

type Fail = (why: string) => Error;

/** Keys that a later muster has added pass, and `check` keeps them. */
export function object<Model>(shape: SchemaFields<Model>): z.ZodType<Model> {
  return z.object(shape as z.ZodRawShape) as z.ZodType as z.ZodType<Model>;
}

/** The values are written as keys, so that the compiler finds one that is left out. */
export function oneOf<Value extends string>(values: Partial<Record<Value, true>>): z.ZodType<Value> {
  return z.enum(Object.keys(values) as Value[]);
}

export const text = z.string();
export const texts = z.array(text);
export const textByKey = z.record(text, text);
export const document = z.record(text, z.unknown());

/**
 * Returns the value itself and not zod's copy, so that unknown keys and the order of keys survive to the next write.
 * An error names the field, which lies under `within`, and never its value.
 */
export function check<Model>(
  schema: z.ZodType<Model>,
  value: unknown,
  fail: Fail,
  within: readonly PropertyKey[] = [],
): Model {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (!issue) return value as Model;
  const field = z.core.toDotPath([...within, ...issue.path]) || 'its content';
  throw fail(`${field} is not valid (${issue.message.replace(/^Invalid \w+: /, '')})`);
}

export function parseObject(json: string, fail: Fail): Record<string, unknown> {
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch {
    throw fail('it is not whole JSON');
  }
  return check(document, value, fail);
}
