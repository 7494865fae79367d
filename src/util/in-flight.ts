/** Lets callers that ask the same question at the same time share one answer. */
export class InFlight<Result> {
  private readonly pending = new Map<string, Promise<Result>>();

  /** Calls `ask`, unless an earlier call for this key has not ended yet. */
  share(key: string, ask: () => Promise<Result>): Promise<Result> {
    const answer = this.pending.get(key) ?? ask().finally(() => this.pending.delete(key));
    this.pending.set(key, answer);
    return answer;
  }
}
