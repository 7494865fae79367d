import { Refusal } from '../../model/problem.js';
import { SshError } from '../../model/shell.js';
import type { StepContext } from '../step-context.js';

export async function updateBalancer(masters: readonly string[], context: StepContext): Promise<void> {
  const { settings, apiPort, vip } = context.session.desired;
  try {
    const machine = await context.reach();
    await machine.updateBalancer(
      { image: settings.balancerImage, masters, vip },
      context.record.identity ?? { apiPort },
      context.host.nodeAddress,
    );
  } catch (error) {
    // A worker that has died or been replaced since the plan was made must not hold up the masters.
    if (!(error instanceof SshError || error instanceof Refusal)) throw error;
    context.warn(`The balancer on ${context.host.name} is stale until a later apply: ${error.message}`);
    return;
  }
  await context.update({ balancer: masters });
}
