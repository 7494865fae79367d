import { advice, muster } from './advice.js';
import { messageOf, OperatorError } from './problem.js';
import { SshError } from './shell.js';

/** No master led to the API, or to etcd. */
export class NoRoute extends OperatorError {
  constructor(
    what: string,
    readonly causes: readonly unknown[],
  ) {
    const reasons = [...new Set(causes.map(messageOf))].slice(0, 3).join('; ');
    super({
      code: 'no-control-plane',
      message: `No master gave access to ${what}${reasons === '' ? '' : `: ${reasons}`}`,
      next: advice`See which masters are up with: ${muster('status')}`,
    });
  }

  /** A master let us in, so what failed was its service, which may be back in a moment. */
  get isTransient(): boolean {
    return this.causes.some((cause) => !(cause instanceof SshError) || cause.failure === 'tunnel-refused');
  }
}

/** SSH itself failed, so the service behind it was never heard. */
export function isConnectionFailure(error: unknown): boolean {
  if (error instanceof NoRoute) return error.causes.length > 0 && !error.isTransient;
  return error instanceof SshError && error.failure !== 'tunnel-refused';
}
