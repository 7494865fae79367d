import type { Text } from './advice.js';
import type { ProblemCode } from './problem-code.js';

/** Something that the operator must know: what is wrong, and what to do about it. */
export interface Problem {
  readonly code: ProblemCode;
  readonly message: string;
  readonly next: Text;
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

/** A rule said no, and the operator must decide. Unlike a failure, trying again changes nothing. */
export class Refusal extends OperatorError {
  override readonly name = 'Refusal';
}

export function problemOf(error: unknown): Problem {
  if (error instanceof OperatorError) return error.problem;
  return { code: 'unexpected', message: messageOf(error), next: 'Run the same command again, with --verbose.' };
}
