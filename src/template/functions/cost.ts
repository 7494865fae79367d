import type { List } from '../value.js';

/** Their time does not grow with the list or map that they look into. */
export const LOOKUPS = new Set(['index', 'get', 'hasKey', 'default']);

/** At worst they compare their first argument at every place of the text. */
const SEARCHES = new Set(['contains', 'replace', 'split', 'splitList', 'splitn']);
const CHARACTERS_COMPARED_AT_ONCE = 16;

/** Those that make an object or a call for each character or entry. */
const WEIGHTS: Readonly<Record<string, number>> = {
  fromYaml: 200,
  fromYamlArray: 200,
  fromJson: 100,
  fromJsonArray: 100,
  lower: 50,
  upper: 50,
  trim: 50,
  trimAll: 50,
  printf: 20,
  toYaml: 20,
};

/** The work that a function does for each character of its arguments, where copying one is 1. */
export function weightOf(name: string, [first]: List): number {
  if (SEARCHES.has(name) && typeof first === 'string') return 1 + first.length / CHARACTERS_COMPARED_AT_ONCE;
  return WEIGHTS[name] ?? 1;
}
