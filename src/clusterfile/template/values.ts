import { Diagnostics } from '../diagnostics/report.js';
import type { Source } from '../diagnostics/source-map.js';
import { MAX_DEPTH } from '../limits.js';
import { parseDocuments } from '../yaml/parse.js';
import { parseBoolean } from '../yaml/read-scalar.js';
import type { ScalarTree, Tree } from '../yaml/tree.js';

/** A Map, so that a key such as `__proto__` is a key like any other. */
export type Values = Map<string, unknown>;

export function isValues(value: unknown): value is Values {
  return value instanceof Map;
}

export function readValues({ text, locate }: Source): Values {
  const report = new Diagnostics(locate(0).file, locate);
  const documents = parseDocuments(text, report).map((tree) => {
    const values = toData(tree, report, 0);
    return isValues(values) ? values : report.abort(tree, 'Values must be a mapping of "key: value" lines.');
  });
  return documents.reduce<Values>(mergeValues, new Map());
}

/** As Helm does it: mappings merge, and anything else is replaced. */
export function mergeValues(base: Values, over: Values): Values {
  const merged = new Map(base);
  for (const [key, value] of over) {
    const below = base.get(key);
    merged.set(key, isValues(below) && isValues(value) ? mergeValues(below, value) : value);
  }
  return merged;
}

function toData(tree: Tree, report: Diagnostics, depth: number): unknown {
  if (depth > MAX_DEPTH) report.abort(tree, 'The aliases nest too deeply.');
  switch (tree.type) {
    case 'empty':
      return null;
    case 'scalar':
      return toScalar(tree);
    case 'list':
      return tree.items.map((item) => toData(item, report, depth + 1));
    case 'mapping':
      return new Map(tree.entries.map(({ key, value }) => [key, toData(value, report, depth + 1)]));
  }
}

/** A number that would print differently stays text. Helm turns the password 004217 into 2191, and 1.30 into 1.3. */
function toScalar({ text, source }: ScalarTree): unknown {
  if (source.type !== 'PLAIN' || source.tag?.endsWith(':str')) return text;
  if (/^(0|-?[1-9]\d{0,17})$/.test(text)) return BigInt(text);
  const isShortFloat = /^-?\d{1,6}\.\d{1,4}$/.test(text) && String(Number(text)) === text;
  return isShortFloat ? Number(text) : (parseBoolean(text) ?? text);
}
