import { TemplateFault } from '../error.js';
import { checkSize, ENTRY_SIZE } from '../limits.js';
import { parseInteger } from '../literal.js';
import type { Value } from '../value.js';
import { any, fixed, type Functions, int, string, variadic } from './signature.js';

const wrap = (value: bigint): bigint => BigInt.asIntN(64, value);

/** Sprig's integer arithmetic. */
export const numbers: Functions = {
  int: fixed([any], toInteger),
  int64: fixed([any], toInteger),
  atoi: fixed([string], (text) => (/^[-+]?\d{1,18}$/.test(text) ? BigInt(text) : 0n)),
  add: variadic(0, toInteger, (terms) => terms.reduce((a, b) => wrap(a + b), 0n)),
  add1: fixed([toInteger], (value) => wrap(value + 1n)),
  sub: fixed([toInteger, toInteger], (a, b) => wrap(a - b)),
  mul: variadic(1, toInteger, (factors) => factors.reduce((a, b) => wrap(a * b))),
  div: fixed([toInteger, divisor], (a, b) => wrap(a / b)),
  mod: fixed([toInteger, divisor], (a, b) => a % b),
  max: variadic(1, toInteger, (values) => values.reduce((a, b) => (b > a ? b : a))),
  min: variadic(1, toInteger, (values) => values.reduce((a, b) => (b < a ? b : a))),
  until: fixed([int], (count) => sequence(0, count, Math.sign(count))),
  untilStep: fixed([int, int, int], sequence),
};

/** As in Sprig, what is not a number counts as 0. */
function toInteger(value: Value): bigint {
  if (typeof value === 'bigint' || typeof value === 'boolean') return BigInt(value);
  if (typeof value === 'number' && Number.isFinite(value)) return wrap(BigInt(Math.trunc(value)));
  return typeof value === 'string' ? (parseInteger(value.replace(/\.0+$/, '')) ?? 0n) : 0n;
}

function divisor(value: Value): bigint {
  const integer = toInteger(value);
  if (integer === 0n) throw new TemplateFault('Cannot divide by zero.');
  return integer;
}

function sequence(start: number, stop: number, step: number): bigint[] {
  const length = step === 0 ? 0 : Math.max(Math.ceil((stop - start) / step), 0);
  checkSize(length * ENTRY_SIZE);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}
