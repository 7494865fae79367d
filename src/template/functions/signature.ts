import { TemplateFault } from '../error.js';
import { describeType, type Dict, isDict, isList, isNil, type List, type Value } from '../value.js';

export type Environment = Readonly<Record<string, string | undefined>>;
type TemplateFunction = (args: List, env: Environment) => Value;
export type Functions = Readonly<Record<string, TemplateFunction>>;

/** Admits an argument, as the type of a Go parameter does. */
type Parameter<T> = (value: Value) => T;
type Parameters<T> = { readonly [K in keyof T]: Parameter<T[K]> };

export const any: Parameter<Value> = (value) => value;
export const string: Parameter<string> = (value) => (typeof value === 'string' ? value : refuse('a string', value));
export const bool: Parameter<boolean> = (value) => (typeof value === 'boolean' ? value : refuse('a boolean', value));
export const int: Parameter<number> = (value) =>
  typeof value === 'bigint' ? Number(value) : refuse('an integer', value);
export const list: Parameter<List> = (value) => (isList(value) ? value : refuse('a list', value));
export const dict: Parameter<Dict> = (value) =>
  isDict(value) ? value : isNil(value) ? new Map() : refuse('a map', value);

export function fixed<T extends unknown[]>(parameters: Parameters<T>, body: (...args: T) => Value): TemplateFunction {
  return (args) => {
    if (args.length !== parameters.length) throw wrongCount(`${parameters.length}`, args);
    return body(...(parameters.map((admit, index) => admit(args[index])) as T));
  };
}

export function variadic<T>(minimum: number, admit: Parameter<T>, body: (args: T[]) => Value): TemplateFunction {
  return (args) => {
    if (args.length < minimum) throw wrongCount(`at least ${minimum}`, args);
    return body(args.map((arg) => admit(arg)));
  };
}

export function refuse(expected: string, found: Value): never {
  throw new TemplateFault(`Expected ${expected}, but got ${describeType(found)}.`);
}

function wrongCount(expected: string, args: List): TemplateFault {
  return new TemplateFault(`Wrong number of arguments: expected ${expected}, but got ${args.length}.`);
}
