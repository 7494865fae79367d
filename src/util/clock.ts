export interface Clock {
  now(): number;
  /** Rejects once the run that owns the clock has been abandoned, which ends every wait in it. */
  sleep(ms: number): Promise<void>;
}

/** Polls until `pending` returns `undefined`. At the deadline, returns its last answer instead. */
export async function pollUntilDone<Pending>(
  clock: Clock,
  timeoutMs: number,
  pending: () => Promise<Pending | undefined>,
  leastPauseMs = 50,
): Promise<Pending | undefined> {
  const began = clock.now();
  for (;;) {
    const answer = await pending();
    if (answer === undefined || clock.now() - began >= timeoutMs) return answer;
    // A pause adds at most a tenth to the time waited so far.
    await clock.sleep(Math.min(Math.max((clock.now() - began) / 10, leastPauseMs), 1000));
  }
}

interface RetryOptions<Result> {
  readonly timeoutMs: number;
  readonly pauseMs: number;
  /** An error that a retry cannot fix is thrown at once. */
  readonly isPermanent: (error: unknown) => boolean;
  /** Gives the result when the time is up. Without it, the last error is thrown. */
  readonly fallback?: () => Promise<Result>;
}

/** Repeats `attempt` until it succeeds or the time is up. */
export async function retryUntilDeadline<Result>(
  clock: Clock,
  { timeoutMs, pauseMs, isPermanent, fallback }: RetryOptions<Result>,
  attempt: () => Promise<Result>,
): Promise<Result> {
  const deadline = clock.now() + timeoutMs;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (isPermanent(error)) throw error;
      if (clock.now() >= deadline) {
        if (fallback) return fallback();
        throw error;
      }
    }
    await clock.sleep(pauseMs);
  }
}
