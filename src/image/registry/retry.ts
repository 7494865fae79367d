import { setTimeout as sleep } from 'node:timers/promises';
import { OperatorError } from '../../model/problem.js';
import type { RegistryOptions } from './options.js';

/** A failure that another attempt may not meet. */
export class TransientError extends OperatorError {
  constructor(
    message: string,
    next: string,
    /** The pause that the server asked for. */
    readonly retryAfterMs = 0,
  ) {
    super({ code: 'image-unavailable', message, next });
  }
}

const DEFAULT_DELAYS_MS = [500, 1000, 2000, 4000];
const LONGEST_PAUSE_MS = 30_000;

/** `progress` measures the work that is done. An attempt that raises it to a new height is not counted. */
export async function withRetries<T>(
  { retryDelaysMs = DEFAULT_DELAYS_MS }: RegistryOptions,
  attempt: () => Promise<T>,
  progress: () => number = () => 0,
): Promise<T> {
  for (let failures = 0, furthest = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (progress() > furthest) [furthest, failures] = [progress(), 0];
      const delay = retryDelaysMs[failures];
      if (!(error instanceof TransientError) || delay === undefined || error.retryAfterMs > LONGEST_PAUSE_MS)
        throw error;
      await sleep(Math.max(delay, error.retryAfterMs));
    }
  }
}
