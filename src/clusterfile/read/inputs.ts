import { OperatorError } from '../../model/problem.js';

/** What the command line adds to a Clusterfile. In each list, later entries win. */
export interface ClusterfileInputs {
  /** Paths of YAML files. */
  readonly values?: readonly string[];
  readonly set?: readonly string[];
  /** Each as `NAME=value`. */
  readonly env?: readonly string[];
  readonly configFiles?: readonly string[];
}

export function parseEnvFlags(entries: readonly string[]): Record<string, string> {
  const pairs = entries.map((entry, index): [string, string] => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(entry) ?? [];
    if (name === undefined) throw badFlag('--env', index, 'it has no name or no "="', 'NAME=value');
    if (name.startsWith('SEALOS_SYS')) throw badFlag('--env', index, 'SEALOS_SYS is reserved', 'OTHER_NAME=value');
    return [name, value];
  });
  return Object.fromEntries(pairs);
}

/** The flag is named by its number, because its text may be a password. */
export function badFlag(flag: string, index: number, reason: string, example: string): OperatorError {
  return new OperatorError({
    code: 'invalid-flag',
    message: `Cannot read ${flag} number ${index + 1}: ${reason}.`,
    next: `Write it as: ${flag} ${example}`,
  });
}
