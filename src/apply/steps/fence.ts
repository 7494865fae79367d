import type { Subject } from '../../model/step.js';
import type { StepContext } from '../step-context.js';

const ACTS_MS = 30_000;

export async function raiseFence({ name, host }: Subject, context: StepContext): Promise<void> {
  const { fences } = context.world.kube;
  await fences.raise({ name, address: host });
  await context.confirm(ACTS_MS, async () => ((await fences.denies(name)) ? undefined : 'the fence does not act yet'));
}

export async function liftFence({ name }: Subject, context: StepContext): Promise<void> {
  const { fences } = context.world.kube;
  await fences.lift(name);
  await context.confirm(ACTS_MS, async () => ((await fences.denies(name)) ? 'the fence still acts' : undefined));
}
