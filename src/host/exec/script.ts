import { readPackageFile } from '../../util/package-file.js';
import type { Variables } from '../../model/image.js';
import { shellQuote } from '../../util/shell-quote.js';

export type ScriptVariables = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

const sources = new Map<string, string>();

/**
 * The named files of `scripts/`, after one quoted assignment for each value, so that no value is ever read as code.
 * The braces make bash read all of it before it runs any, so a script that was cut off does nothing.
 */
export function script(files: readonly string[], values: ScriptVariables = {}, last = ''): string {
  const assignments = Object.entries(values).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${literal(value)}`],
  );
  return ['{', ...assignments, ...['common', ...files].map(source), last, '}', ''].join('\n');
}

/** A variable whose name a shell does not allow is left out. */
export function exportLines(env: Variables): string[] {
  return Object.entries(env)
    .filter(([name]) => /^[a-z_]\w*$/i.test(name))
    .map(([name, value]) => `export ${name}=${shellQuote(value)}`);
}

function literal(value: NonNullable<ScriptVariables[string]>): string {
  if (typeof value === 'object') return `(${value.map(shellQuote).join(' ')})`;
  return shellQuote(value === false ? '' : String(value));
}

function source(name: string): string {
  const text = sources.get(name) ?? readPackageFile(`src/host/scripts/${name}.sh`);
  sources.set(name, text);
  return text;
}
