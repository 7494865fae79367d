import { TemplateFault } from '../error.js';
import { isNil, isTrue } from '../value.js';
import { any, bool, fixed, type Functions, string, variadic } from './signature.js';

/** Sprig's and Helm's ways to deal with a value that may not be there. */
export const defaults: Functions = {
  default: variadic(1, any, ([fallback, given]) => (isTrue(given) ? given : fallback)),
  empty: fixed([any], (value) => !isTrue(value)),
  coalesce: variadic(0, any, (values) => values.find(isTrue)),
  all: variadic(0, any, (values) => values.every(isTrue)),
  any: variadic(0, any, (values) => values.some(isTrue)),
  ternary: fixed([any, any, bool], (ifTrue, ifFalse, condition) => (condition ? ifTrue : ifFalse)),
  required: fixed([string, any], (message, value) => (isNil(value) || value === '' ? fail(message) : value)),
  fail: fixed([string], fail),
  env: (args, env) => fixed([string], (name) => (Object.hasOwn(env, name) && env[name]) || '')(args, env),
};

/** The message is the one value that an error repeats: the template's author wrote it to be shown. */
function fail(message: string): never {
  throw new TemplateFault(message.replace(/\p{C}/gu, ' '));
}
