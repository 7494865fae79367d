/** Something that the operator must know: what is wrong, and what to do about it. */
export interface Problem {
  readonly code: string;
  readonly message: string;
  readonly next: string;
}

/** A failure that the operator can act on. Anything else that reaches the command line is our bug. */
export class OperatorError extends Error {
  override readonly name: string = 'OperatorError';

  constructor(
    readonly problem: Problem,
    options?: ErrorOptions,
  ) {
    super(problem.message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
