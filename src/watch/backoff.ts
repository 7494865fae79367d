const LONGEST_PAUSE_MS = 300_000;

/** Delays a task that keeps failing, for twice as long each time. */
export class Backoff {
  private failures = 0;
  private notBefore = 0;

  constructor(
    private readonly firstPauseMs: number,
    private readonly longestPauseMs = LONGEST_PAUSE_MS,
  ) {}

  get remainingMs(): number {
    return Math.max(this.notBefore - performance.now(), 0);
  }

  fail(): void {
    this.notBefore = performance.now() + Math.min(this.firstPauseMs * 2 ** this.failures++, this.longestPauseMs);
  }

  reset(): void {
    this.failures = 0;
    this.notBefore = 0;
  }
}
