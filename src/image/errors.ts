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
