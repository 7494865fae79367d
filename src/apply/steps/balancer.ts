import { SshError } from '../../model/shell.js';
import type { StepContext } from '../step-context.js';

export async function updateBalancer(masters: readonly string[], context: StepContext): Promise<void> {
  const { settings, apiPort } = context.session.desired;
  try {
    const machine = await context.reach();
    await machine.updateBalancer(
      { image: settings.balancerImage, masters },
      context.record.identity?.apiPort ?? apiPort,
    );
  } catch (error) {
    // A worker that has died since the plan was made must not hold up the masters.
    if (!(error instanceof SshError)) throw error;
    context.warn(`The balancer on ${context.host.name} is stale until a later apply: ${error.message}`);
    return;
  }
  await context.update({ balancer: masters });
}
