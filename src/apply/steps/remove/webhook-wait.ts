import type { WebhookError } from '../../../kube/webhook-error.js';
import type { StepContext } from '../../step-context.js';

/** Waits for admission webhooks that went down with a host, and names each one once. */
export class WebhookWait {
  private readonly named = new Set<string>();

  constructor(private readonly context: StepContext) {}

  note(error: WebhookError | undefined): WebhookError | undefined {
    if (!error || this.named.has(error.webhook)) return error;
    this.named.add(error.webhook);
    const { name } = this.context.label;
    this.context.warn(
      error.isDown
        ? `The admission webhook ${error.webhook} does not answer. It may have run on ${name}, so muster releases that host's pods and goes on.`
        : error.message,
    );
    return error;
  }

  /** Repeats `attempt` while it returns a webhook that is down. A denial is final. */
  async retry(timeoutMs: number, attempt: () => Promise<WebhookError | undefined>): Promise<void> {
    let blocker = undefined as WebhookError | undefined;
    await this.context.poll(timeoutMs, async () => {
      blocker = await attempt();
      return blocker?.isDown ? `the webhook ${this.note(blocker)?.webhook} does not answer yet` : undefined;
    });
    if (blocker) throw blocker;
  }
}
