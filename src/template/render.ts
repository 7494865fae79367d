import { TemplateError, TemplateFault } from './error.js';
import { executeTemplate, type Rendering } from './execute.js';
import type { Environment } from './functions/signature.js';
import { parseTemplate } from './parse.js';
import { toRootValue } from './value.js';

export { TemplateError } from './error.js';
export type { Rendering } from './execute.js';
export { NO_VALUE } from './print.js';

export interface RenderOptions {
  /** Names the template in errors. */
  readonly name: string;
  /** All that the `env` function sees. The process's own variables are not read. */
  readonly env?: Environment;
}

/** Renders a Go text/template, or throws a TemplateError. */
export function renderTemplate(source: string, data: unknown, options: RenderOptions): string {
  return renderWithSpans(source, data, options).text;
}

/** Also tells where in the template each part of the text comes from. */
export function renderWithSpans(source: string, data: unknown, { name, env = {} }: RenderOptions): Rendering {
  try {
    return executeTemplate(parseTemplate(source), toRootValue(data), env);
  } catch (error) {
    if (!(error instanceof TemplateFault)) throw error;
    const lines = source.slice(0, error.offset ?? 0).split('\n');
    throw new TemplateError(name, lines.length, (lines.at(-1)?.length ?? 0) + 1, error.message);
  }
}
