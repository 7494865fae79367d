import { isDeepStrictEqual } from 'node:util';

/** Whether two values would be stored alike. The order of keys does not count, nor does a key that is `undefined`. */
export function isSameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(asJson(a), asJson(b));
}

function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify([value]));
}
