import { TemplateFault } from '../error.js';
import type { List, Value } from '../value.js';
import { builtins } from './builtins.js';
import { collections } from './collections.js';
import { defaults } from './defaults.js';
import { encodings } from './encodings.js';
import { networks } from './networks.js';
import { numbers } from './numbers.js';
import type { Environment } from './signature.js';
import { stringFunctions } from './strings.js';
import { versions } from './versions.js';

const FUNCTIONS = new Map(
  [builtins, collections, defaults, encodings, networks, numbers, stringFunctions, versions].flatMap((group) =>
    Object.entries(group),
  ),
);

/** `and` and `or` are the evaluator's own, because they leave arguments unevaluated. */
export const FUNCTION_NAMES: readonly string[] = ['and', 'or', ...FUNCTIONS.keys()];

export function isFunction(name: string): boolean {
  return FUNCTION_NAMES.includes(name);
}

export function callFunction(name: string, args: List, env: Environment): Value {
  try {
    return FUNCTIONS.get(name)?.(args, env);
  } catch (error) {
    throw error instanceof TemplateFault ? new TemplateFault(`${name}: ${error.message}`) : error;
  }
}
