import { OperatorError } from '../model/problem.js';

export class TemplateError extends OperatorError {
  override readonly name = 'TemplateError';

  constructor(
    readonly file: string,
    readonly line: number,
    readonly column: number,
    readonly reason: string,
  ) {
    super({
      code: 'invalid-template',
      message: `${file}:${line}:${column}: ${reason}`,
      next: 'Correct the template or its values. docs/templates.md lists what is supported.',
    });
  }
}

/** What goes wrong inside the engine. Its message names types and source text, never a value: that may be a secret. */
export class TemplateFault extends Error {
  constructor(
    message: string,
    public offset?: number,
  ) {
    super(message);
  }
}

/** Gives a fault its place in the source, unless something further in already has. */
export function at<T>(offset: number, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof TemplateFault) error.offset ??= offset;
    throw error;
  }
}
