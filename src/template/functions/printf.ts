import { TemplateFault } from '../error.js';
import { checkSize } from '../limits.js';
import { goQuote, print } from '../print.js';
import { describeType, isList, type List, type Value } from '../value.js';

const DIRECTIVE = /%([-+0 ]*)(\d*)(?:\.(\d*))?(.?)/gsu;
const RADIXES: Readonly<Record<string, number>> = { v: 10, d: 10, b: 2, o: 8, x: 16, X: 16 };
const MAX_PRECISION = 60;

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  readonly verb: string;
}

export function checkFormat(format: string): void {
  for (const [, , , , verb = ''] of format.matchAll(DIRECTIVE)) {
    if (!/^[%vsqtdboxXf]$/.test(verb))
      throw new TemplateFault('The format may use only %v %s %q %t %d %b %o %x %X %f and %%.');
  }
}

/** Where Go would write a complaint such as `%!d(string=x)` into the text, this throws. */
export function printf(format: string, args: List): string {
  checkFormat(format);
  let used = 0;
  let size = 0;
  const text = format.replace(
    DIRECTIVE,
    (_, flags: string, width: string, digits: string | undefined, verb: string) => {
      if (verb === '%') return verb;
      checkSize((size += Number(width) + Number(digits ?? 0)));
      const precision = digits === undefined ? undefined : Number(digits);
      if (used === args.length) throw new TemplateFault('The format has more verbs than there are arguments.');
      return formatValue(args[used++], { flags, width: Number(width), precision, verb });
    },
  );
  if (used < args.length) throw new TemplateFault('The format has fewer verbs than there are arguments.');
  return text;
}

function formatValue(value: Value, directive: Directive): string {
  const { verb, flags, width, precision } = directive;
  const isPlain = flags === '' && width === 0 && precision === undefined;
  const radix = RADIXES[verb];
  if (verb === 'v' && isPlain) return print(value);
  if (isList(value) && isPlain) return `[${value.map((item) => formatValue(item, directive)).join(' ')}]`;
  if (typeof value === 'boolean' && 'vt'.includes(verb)) return pad(String(value), directive);
  if (typeof value === 'bigint' && radix) return formatInteger(value, radix, directive);
  if (typeof value === 'number' && verb === 'f' && Math.abs(value) < 1e21 && (precision ?? 0) <= MAX_PRECISION) {
    return padNumber(value < 0, toFixed(Math.abs(value), precision ?? 6), directive);
  }
  if (typeof value === 'string') {
    const text = precision === undefined ? value : [...value].slice(0, precision).join('');
    if ('vs'.includes(verb)) return pad(text, directive);
    if (verb === 'q' && !flags.includes('+')) return pad(goQuote(text), directive);
    if (verb === 'x' && isPlain) return Buffer.from(text).toString('hex');
  }
  throw new TemplateFault(`This %${verb} cannot format ${describeType(value)}.`);
}

function formatInteger(value: bigint, radix: number, directive: Directive): string {
  const { verb, precision } = directive;
  const digits = (value < 0 ? -value : value).toString(radix).padStart(precision ?? 0, '0');
  let { flags } = directive;
  if (precision !== undefined) flags = flags.replaceAll('0', '');
  if (verb === 'v') flags = flags.replaceAll('+', '');
  if (precision === 0 && value === 0n) return pad('', { ...directive, flags });
  return padNumber(value < 0, verb === 'X' ? digits.toUpperCase() : digits, { ...directive, flags });
}

/** Go rounds an exact half to the even digit, and JavaScript upwards. */
function toFixed(value: number, precision: number): string {
  const exact = value.toFixed(100);
  const kept = exact.slice(0, exact.length - 100 + precision).replace(/\.$/, '');
  const isHalf = /^50*$/.test(exact.slice(precision - 100));
  return isHalf && /[02468]$/.test(kept) ? kept : value.toFixed(precision);
}

function padNumber(isNegative: boolean, digits: string, directive: Directive): string {
  const { flags, width } = directive;
  const sign = isNegative ? '-' : (['+', ' '].find((flag) => flags.includes(flag)) ?? '');
  const zeros = flags.includes('0') && !flags.includes('-') ? width - sign.length : 0;
  return pad(sign + digits.padStart(zeros, '0'), directive);
}

function pad(text: string, { flags, width }: Directive): string {
  const missing = width === 0 ? 0 : Math.max(width - [...text].length, 0);
  return flags.includes('-') ? text + ' '.repeat(missing) : (flags.includes('0') ? '0' : ' ').repeat(missing) + text;
}
