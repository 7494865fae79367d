import type { StepContext } from '../../step-context.js';

export async function updateBalancer(masters: readonly string[], context: StepContext): Promise<void> {
  const { settings, apiPort, vip } = context.session.desired;
  const machine = await context.connect();
  const balancer = { image: settings.balancerImage, masters, vip };
  await machine.updateBalancer(balancer, context.record.identity ?? { apiPort }, context.host.nodeAddress);
  await context.update({ balancer: masters });
}
