import { catchWebhookError } from '../../../kube/webhook-error.js';
import type { StepTarget } from '../../../model/step.js';
import type { StepContext } from '../../step-context.js';

const ACTS_MS = 30_000;

export async function raiseFence({ name, host }: StepTarget, context: StepContext): Promise<void> {
  const { fences } = context.clients.kube;
  await fences.raise({ name, address: host });
  const acts = context.awaitResult(ACTS_MS, async () =>
    (await fences.denies(name)) ? undefined : 'the fence does not act yet',
  );
  // The webhook may have run on this host, and comes back only once a later step has released its pods.
  const blocker = await catchWebhookError(acts);
  if (blocker) context.warn(`The fence of ${name} was created, but could not be tried out. ${blocker.message}`);
}

export async function liftFence({ name }: StepTarget, context: StepContext): Promise<void> {
  const { fences } = context.clients.kube;
  await fences.lift(name);
  await context.awaitResult(ACTS_MS, async () => ((await fences.denies(name)) ? 'the fence still acts' : undefined));
}
