import type { Outcome } from '../model/event.js';

/** A step's place among steps that run side by side, but do one part of their work one at a time. */
export class Turn {
  /** Resolves when every step before this one has passed its turn on. */
  readonly comes: Promise<unknown>;
  /** Resolves when the step has started, or has been skipped. */
  readonly isQueued: Promise<void>;
  joinQueue!: () => void;
  /** The executor calls this when the step ends, if the step has not. */
  pass!: () => void;
  private readonly isPassed: Promise<void>;

  constructor(
    before: Turn | undefined,
    /** How the step before this one ends, for a part that needs its result. */
    readonly outcomeBefore?: Promise<Outcome>,
  ) {
    this.comes = Promise.all([before?.comes, before?.isPassed]);
    this.isQueued = new Promise((resolve) => (this.joinQueue = resolve));
    this.isPassed = new Promise((resolve) => (this.pass = resolve));
  }
}
