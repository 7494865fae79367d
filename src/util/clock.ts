export interface Clock {
  now(): number;
  /** Rejects once the run that owns the clock has been abandoned, which ends every wait in it. */
  sleep(ms: number): Promise<void>;
}

/** Asks until the answer is `undefined`, which means that nothing is pending. Returns what was pending at the end. */
export async function pollUntilDone<Pending>(
  clock: Clock,
  timeoutMs: number,
  pending: () => Promise<Pending | undefined>,
): Promise<Pending | undefined> {
  const deadline = clock.now() + timeoutMs;
  for (let pause = 100; ; pause = Math.min(pause * 1.5, 1000)) {
    const answer = await pending();
    if (answer === undefined || clock.now() >= deadline) return answer;
    await clock.sleep(pause);
  }
}
