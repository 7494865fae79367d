import { ClusterfileError, Diagnostics } from '../diagnostics/report.js';
import type { Source } from '../diagnostics/source-map.js';
import { UNRENDERED_TEMPLATE } from '../yaml/mistakes.js';
import { parseDocuments } from '../yaml/parse.js';

// A password or a comment may contain "{{", so that alone does not make a template. A "#" inside a word does not start
// a comment. The search is anchored to the start of a line, so that its cost does not grow with the number of braces.
const ACTION = /^(?:(?!#).|(?<=\S)#){0,200}?\{\{/m;
const VALUES_ACTION = new RegExp(`${ACTION.source}[^{}\\n]{0,200}\\.Values\\b`, 'm');
const ENV_ACTION = new RegExp(`${ACTION.source}[^{}\\n]{0,200}\\benv ["\`]`, 'm');

export function readsValues(text: string): boolean {
  return VALUES_ACTION.test(text);
}

export function readsEnv(text: string): boolean {
  return ENV_ACTION.test(text);
}

/** Whether a "{{" stands outside quotes and comments, where it keeps the file from being YAML. */
export function hasBareAction({ text, locate }: Source): boolean {
  if (!ACTION.test(text)) return false;
  try {
    parseDocuments(text, new Diagnostics(locate(0).file, locate));
    return false;
  } catch (error) {
    if (!(error instanceof ClusterfileError)) throw error;
    return /^[ \t]*\{\{/m.test(text) || error.diagnostics.some(({ message }) => message === UNRENDERED_TEMPLATE);
  }
}

export function unrenderedError({ text, locate }: Source): ClusterfileError {
  const position = locate(text.indexOf('{{', text.search(ACTION)));
  const message = `Unrendered Go template (first at line ${position.line}); values are needed.`;
  return new ClusterfileError(
    [{ ...position, message }],
    'Give them with --values FILE, --set KEY=VALUE or --env NAME=VALUE.',
  );
}
