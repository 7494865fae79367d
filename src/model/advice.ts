import { shellQuote } from '../util/shell-quote.js';

/** The commands that muster may advise. */
export type CommandName =
  | 'abort'
  | 'apply'
  | 'bundle'
  | 'certs renew'
  | 'certs rotate-ca'
  | 'etcd defrag'
  | 'etcd recover'
  | 'etcd remove-member'
  | 'etcd restore'
  | 'exec'
  | 'history'
  | 'import'
  | 'kubeconfig'
  | 'logs'
  | 'node cleanup'
  | 'node forget'
  | 'node maintenance'
  | 'node move'
  | 'node reboot'
  | 'node rebuild'
  | 'node remove'
  | 'node replace'
  | 'plan'
  | 'reset'
  | 'scp'
  | 'status'
  | 'validate'
  | 'watch';

export interface Command {
  readonly name: CommandName;
  readonly args: readonly string[];
}

/**
 * Words with commands among them. The commands stay data until they are printed, because only the command line knows
 * the `-f` or `-c` that they need to act on the same cluster.
 */
export interface Advice {
  readonly kind: 'advice';
  readonly parts: readonly (string | Command)[];
}

export type Text = string | Advice;

/** `muster('node remove', address, '--force')`. */
export function muster(name: CommandName, ...args: readonly string[]): Advice {
  return { kind: 'advice', parts: [{ name, args }] };
}

/** A template that keeps the commands in it: advice`Then run: ${muster('apply')}`. */
export function advice(words: TemplateStringsArray, ...values: readonly Text[]): Advice {
  return joinText(words.flatMap((each, index) => [each, values[index] ?? '']));
}

export function joinText(texts: readonly Text[], separator = ''): Advice {
  const parts = texts.flatMap((text, index) => [index === 0 ? '' : separator, ...partsOf(text)]);
  return { kind: 'advice', parts: parts.filter((part) => part !== '') };
}

export function partsOf(text: Text): Advice['parts'] {
  return typeof text === 'string' ? [text] : text.parts;
}

export function isAdvice(value: unknown): value is Advice {
  return typeof value === 'object' && value !== null && 'kind' in value && value.kind === 'advice';
}

export function formatText(text: Text): string {
  return partsOf(text)
    .map((part) => (typeof part === 'string' ? part : formatCommand(part)))
    .join('');
}

/** As it can be pasted into a shell. */
export function formatCommand({ name, args }: Command): string {
  return formatWords(['muster', ...name.split(' '), ...args]);
}

/** Quotes only the words that need it. */
export function formatWords(words: readonly string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellQuote(word))).join(' ');
}

/** A replacer for `JSON.stringify`. In JSON output and in stored files, advice is a string. */
export function adviceAsString(_key: string, value: unknown): unknown {
  return isAdvice(value) ? formatText(value) : value;
}
