import type { ProblemCode } from '../model/problem-code.js';
import { OperatorError } from '../model/problem.js';

export function imageError(
  code: Extract<ProblemCode, `image-${string}`>,
  message: string,
  next: string,
  cause?: unknown,
): OperatorError {
  return new OperatorError({ code, message, next }, { cause });
}

export function malformed(reference: string, flaw: string, cause?: unknown): OperatorError {
  return imageError(
    'image-malformed',
    `${reference} is not a valid image: ${flaw}.`,
    'Build or copy the image again.',
    cause,
  );
}

/** Text that a registry or an image chose, made safe for a terminal. */
export function shown(text: string): string {
  return text.slice(0, 200).replace(/\p{C}/gu, '?');
}

/** `ENOENT` and the like. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** For `catch`: a file that does not exist is an answer, and any other failure is not. */
export function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
  return undefined;
}
