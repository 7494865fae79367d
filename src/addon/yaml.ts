import { parseAllDocuments, type ScalarTag } from 'yaml';
import { OperatorError } from '../model/problem.js';

/** Kubernetes and Helm read these as YAML 1.1 does. The library's own 1.1 would also make numbers of `12:30` and `e5`. */
const YAML_1_1_SCALARS: ScalarTag[] = [
  {
    tag: 'tag:yaml.org,2002:bool',
    default: true,
    test: /^(?:[Yy]|[Yy]es|YES|[Oo]n|ON|[Nn]|[Nn]o|NO|[Oo]ff|OFF)$/,
    resolve: (text) => /^(y|on)/i.test(text),
  },
  { tag: 'tag:yaml.org,2002:int', default: true, test: /^0[0-7]+$/, resolve: (text) => parseInt(text, 8) },
];

/** The value of each document that is not empty. `name` stands for the text in an error. */
export function parseKubernetesYaml(text: string, name: string): unknown[] {
  const documents = parseAllDocuments(text, {
    customTags: (tags) => [...YAML_1_1_SCALARS, ...tags],
    merge: true,
    uniqueKeys: false,
    logLevel: 'silent',
  });
  return [...documents].flatMap((document) => {
    const [error] = document.errors;
    // The parser's message quotes the line, which may hold a password.
    if (error) throw invalidAddon(`${name} is not valid YAML at line ${error.linePos?.[0].line ?? 1}.`);
    try {
      const value: unknown = document.toJS();
      return value === null ? [] : [value];
    } catch {
      throw invalidAddon(`${name} has an alias that names no anchor, or aliases that expand to too many values.`);
    }
  });
}

export function invalidAddon(message: string, next = 'Correct it, and run the same command again.'): OperatorError {
  return new OperatorError({ code: 'invalid-addon', message, next });
}
