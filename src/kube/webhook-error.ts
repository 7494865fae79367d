import { OperatorError } from '../model/problem.js';

/** An admission webhook in the cluster stopped a write. The API server itself works. */
export class WebhookError extends OperatorError {
  constructor(
    readonly webhook: string,
    /** The webhook could not be called, and its failurePolicy is Fail. If false, it answered and denied the request. */
    readonly isDown: boolean,
    request: string,
    reason: string,
  ) {
    super({
      code: 'api-error',
      message: `The admission webhook ${webhook} ${isDown ? 'does not answer, and so blocks' : 'denied'} ${request}: ${reason}`,
      next: isDown
        ? 'Get the webhook running, or set its failurePolicy to Ignore for now, and run the same command again.'
        : 'Have the webhook allow that, and run the same command again.',
    });
  }
}

/** The API server names a webhook only in the text of its message. */
export function parseWebhookError(message: string, request = 'a request'): WebhookError | undefined {
  const [, down, failure = ''] =
    /failed calling webhook "([^"]+)": (?:failed to call webhook: )?(.*)/s.exec(message) ?? [];
  if (down !== undefined) return new WebhookError(down, true, request, failure);
  const [, denying, reason] = /admission webhook "([^"]+)" denied the request(?:: (.*))?/s.exec(message) ?? [];
  return denying === undefined ? undefined : new WebhookError(denying, false, request, reason ?? 'it gave no reason');
}

/** Resolves to the error of the webhook that stopped the request, if one did. */
export async function catchWebhookError(request: Promise<unknown>): Promise<WebhookError | undefined> {
  try {
    await request;
    return undefined;
  } catch (error) {
    if (error instanceof WebhookError) return error;
    throw error;
  }
}
