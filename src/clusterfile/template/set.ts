import { MAX_DEPTH, MAX_HOSTS } from '../limits.js';
import { badFlag } from '../read/inputs.js';
import { isValues, type Values } from './values.js';

type Path = readonly (string | number)[];

// In each pattern, a backslash escapes the next character.
const ASSIGNMENT = /((?:\\.|[^\\=,])+)=(?:\{((?:\\.|[^\\}])*)\}|(?!\{)((?:\\.|[^\\,])*))(?:,|$)/gsy;
const KEY_PART = /((?:\\.|[^\\.[])+)((?:\[\d+\])*)(?:\.(?!$)|$)/gsy;
const LIST_ITEM = /((?:\\.|[^\\,])*),/gsy;

const EXAMPLE = 'a.b=1,list={x,y},hosts[0].ip=z (a comma in a value is \\,)';

/** Applies one `--set` in Helm's syntax. */
export function applySet(values: Values, flag: string, index: number): void {
  const refuse = (reason: string): never => {
    throw badFlag('--set', index, reason, EXAMPLE);
  };
  for (const [, key = '', items, scalar = ''] of matchWhole(ASSIGNMENT, flag) ?? refuse('it is not KEY=VALUE')) {
    const path = parsePath(key) ?? refuse('a key is malformed');
    if (path.length > MAX_DEPTH) refuse('a key is nested too deeply');
    if (path.some((step) => typeof step === 'number' && step > MAX_HOSTS)) refuse('an index is too large');
    assign(values, path, items === undefined ? toScalar(scalar) : toList(items));
  }
}

function parsePath(key: string): Path | undefined {
  return matchWhole(KEY_PART, key)?.flatMap(([, name = '', indexes = '']) => [
    unescape(name),
    ...(indexes.match(/\d+/g) ?? []).map(Number),
  ]);
}

/** Returns the container, or a new one if the existing value is of another type. */
function assign(container: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step === 'string') {
    const map = isValues(container) ? container : new Map<string, unknown>();
    return map.set(step, assign(map.get(step), rest, value));
  }
  const list: unknown[] = Array.isArray(container) ? container : [];
  while (list.length < step) list.push(null);
  list[step] = assign(list[step], rest, value);
  return list;
}

function toList(items: string): unknown[] {
  return items === '' ? [] : [...`${items},`.matchAll(LIST_ITEM)].map(([, item = '']) => toScalar(item));
}

/** As in Helm, a number with a leading zero or a decimal point stays text. */
function toScalar(written: string): unknown {
  const text = unescape(written);
  if (/^(true|false)$/i.test(text)) return /^t/i.test(text);
  if (/^null$/i.test(text)) return null;
  return /^(0|-?[1-9]\d{0,17})$/.test(text) ? BigInt(text) : text;
}

function unescape(text: string): string {
  return text.replace(/\\(.)/gs, '$1');
}

/** The matches of a sticky pattern, if they cover the whole text. */
function matchWhole(pattern: RegExp, text: string): RegExpExecArray[] | undefined {
  const matches = [...text.matchAll(pattern)];
  return matches.reduce((length, [match]) => length + match.length, 0) === text.length ? matches : undefined;
}
