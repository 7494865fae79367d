import { ENDPOINT_NAME } from '../../../model/kubeadm.js';
import type { StepTarget } from '../../../model/step.js';
import type { StepContext } from '../../step-context.js';

export async function setRegistryAddress({ name }: StepTarget, context: StepContext): Promise<void> {
  const { registry } = context.record;
  if (!registry) throw new Error(`There is no registry for ${name} to use.`);
  await (await context.connect()).setHostsEntry(registry.domain, registry.target, false);
}

/** For a master of an imported cluster that reaches the API through another master. */
export async function setApiAddress(context: StepContext): Promise<void> {
  const name = context.record.identity?.endpointName ?? ENDPOINT_NAME;
  await (await context.connect()).setHostsEntry(name, context.host.nodeAddress, true);
}
