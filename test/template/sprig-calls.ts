const words = (text: string) => text.trim().split(/\s+/);

/** Every way to take one word from each list. */
function product([first, ...rest]: string[][], separator = ' '): string[] {
  if (rest.length === 0) return first;
  return product(rest, separator).flatMap((tail) => first.map((head) => head + separator + tail));
}

const unary = words(`empty toString toStrings upper lower trim nospace sortAlpha first last rest initial reverse compact
  uniq int int64 atoi add1 until b64enc b64dec sha256sum toJson keys fail`);
const binary = words(`trimAll trimPrefix trimSuffix contains hasPrefix hasSuffix repeat indent nindent trunc join split
  splitList append prepend has get hasKey sub div mod`);
const ternary = words('ternary replace substr splitn untilStep');
const variadic = words('default coalesce all any quote squote cat list dict concat without add mul max min');

const operands = [
  ...words('.missing .nil true false 0 2 -3 1.5 .ips .mixed .none .nothing'),
  ...['', 'a', ',', ' a,B é,\n', '010', '0x1F', '7.0', '1_0', 'w6k='].map((text) => JSON.stringify(text)),
  // Sprig gives the keys of a map in any order.
  '(dict "a" 1)',
];
const fewOperands = words('.missing true 0 2 -3 9 "" "," "a,b,c"');

const operators = ['', ...words('= != > < >= <= => =< ~ ~> ^')];
const bounds = words('1 1.27 1.27.3 v1.27.0 1.x 1.27.x * 0.2 0.0.3 1.27-0 1.27.3-0 1.27.3-rc.1');
const constraints = [...product([operators, bounds], ''), '>= 1.26, < 1.28', '1.26 - 1.27', '<1.27 || >=1.28.0-0'];
const versions = words('1.27.3 v1.27.0 1.27 1.28.0 1.26.9 2.0.0 0.2.5 0.0.4 1.27.3-rc.1 1.28.0-rc.1 v1.27.3+k3s1');

/** Calls of Sprig's functions on the corpus's nested values, with arguments that fit and that do not. */
export const sprigCalls = [
  product([[...unary, ...variadic], operands]),
  product([[...binary, ...variadic], operands, operands]),
  product([ternary, fewOperands, fewOperands, fewOperands]),
  product([['semverCompare'], ...[constraints, versions].map((texts) => texts.map((text) => `"${text}"`))]),
].flat();
