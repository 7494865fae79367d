import type { AnyAuthMethod, AuthenticationType } from 'ssh2';
import type { Credential } from './credentials.js';

/** Offers one login's credentials in turn, and keeps an account of what became of each. */
export class LoginAttempt {
  private readonly outcomes = new Map<string, string>();
  private remaining: Iterator<Credential, void>;
  private current: string | undefined;

  constructor(private readonly credentials: () => Iterator<Credential, void>) {
    this.remaining = credentials();
  }

  get started(): boolean {
    return this.current !== undefined;
  }

  /** `allowed` is null until the host has refused something. */
  next(allowed: readonly AuthenticationType[] | null, partialSuccess: boolean | null): AnyAuthMethod | undefined {
    if (partialSuccess) {
      this.explain('accepted, but not enough alone');
      // The second factor may be one that the host would not take first.
      this.remaining = this.credentials();
    }
    for (let step = this.remaining.next(); !step.done; step = this.remaining.next()) {
      const credential = step.value;
      if ('unusable' in credential) {
        this.outcomes.set(credential.label, credential.unusable);
      } else if (allowed === null || allowed.includes(credential.needs)) {
        this.current = credential.label;
        this.explain('refused');
        return credential.method;
      }
    }
    if (allowed) this.outcomes.set('the host takes', allowed.join(', '));
    return undefined;
  }

  /** Replaces the outcome of the credential last offered. */
  explain(outcome: string): void {
    if (this.current !== undefined) this.outcomes.set(this.current, outcome);
  }

  account(): string {
    const lines = [...this.outcomes].map(([label, outcome]) => `${label}: ${outcome}`);
    return lines.join('; ') || 'there is no password, key or agent to try';
  }
}
