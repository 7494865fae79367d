import { catchWebhookError } from '../../../kube/webhook-error.js';
import type { StepTarget } from '../../../model/step.js';
import type { StepContext } from '../../step-context.js';

const FENCE_TIMEOUT_MS = 30_000;

export async function raiseFence({ name, host }: StepTarget, context: StepContext): Promise<void> {
  const { fences } = context.clients.kube;
  await fences.raise({ name, address: host });
  const tested = context.awaitResult(FENCE_TIMEOUT_MS, async () =>
    (await fences.denies(name)) ? undefined : 'the fence is not in effect yet',
  );
  // The webhook may have run on this host, and comes back only once a later step has released its pods.
  const blocker = await catchWebhookError(tested);
  if (blocker) context.warn(`The fence of ${name} was created, but could not be tested. ${blocker.message}`);
}

export async function liftFence({ name }: StepTarget, context: StepContext): Promise<void> {
  const { fences } = context.clients.kube;
  await fences.lift(name);
  await context.awaitResult(FENCE_TIMEOUT_MS, async () =>
    (await fences.denies(name)) ? 'the fence is still in effect' : undefined,
  );
}
