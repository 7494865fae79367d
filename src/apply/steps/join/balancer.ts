import { balancerProgramOf } from '../../../model/api-endpoint.js';
import { requireImages } from '../../images/require-images.js';
import type { StepContext } from '../../step-context.js';

export async function updateBalancer(masters: readonly string[], context: StepContext): Promise<void> {
  const { apiPort } = context.session.desired;
  const balancer = { ...balancerProgramOf(context.session.desired, context.record), masters };
  // lvscare takes up a new list only in a new pod.
  if (balancer.kind === 'lvscare') await requireImages(context, () => [balancer.image]);
  const machine = await context.connect();
  await machine.updateBalancer(balancer, context.record.identity ?? { apiPort }, context.host.nodeAddress);
  await context.update({ balancer: masters });
}
