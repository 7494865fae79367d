import { balancerFor } from '../../../model/api-endpoint.js';
import type { StepContext } from '../../step-context.js';

export async function updateBalancer(masters: readonly string[], context: StepContext): Promise<void> {
  const { apiPort } = context.session.desired;
  const balancer = balancerFor(context.apiEndpoint, masters);
  if (!balancer) throw new Error('A cluster with an external endpoint has no balancers.');
  const machine = await context.connect();
  await machine.updateBalancer(balancer, context.record.identity ?? { apiPort }, context.host.nodeAddress);
  await context.update({ balancer: masters });
}
