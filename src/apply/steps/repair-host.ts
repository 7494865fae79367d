import { phaseConfig } from '../../host/kubeadm/input.js';
import type { Machine } from '../../host/machine.js';
import { advice, muster } from '../../model/advice.js';
import { OperatorError } from '../../model/problem.js';
import type { Part } from '../../model/rollout.js';
import type { StepOf } from '../../model/step.js';
import { findRepair } from '../../plan/drift/host.js';
import { storedInputFor } from '../kubeadm-input.js';
import type { StepContext } from '../step-context.js';
import { awaitServing, explain, RECOVERY_TIMEOUT_MS } from './rollout/health-gate.js';
import { forHost } from './rollout/reconfigure.js';

export async function repairHost(step: StepOf<'repair-host'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  const { host } = context;
  await context.awaitEarlierJob(machine);
  const config = step.manifests.length > 0 ? await storedConfig(machine, context) : '';
  await machine.repair(step, host.name, config, context.log);

  const parts: Part[] = ['kubelet', ...step.manifests];
  const also = async (): Promise<string | undefined> => {
    const facts = await machine.inspect(undefined, false, [], true);
    const { services = [], manifests = [], pinsName } = findRepair({ name: host.name, recorded: host, facts }) ?? {};
    const planned: string[] = [...step.services, ...step.manifests];
    const differs = [...services, ...manifests].some((each) => planned.includes(each)) || (pinsName && step.pinsName);
    return differs ? 'it still differs' : undefined;
  };
  const fault = await awaitServing(
    context,
    { parts, deadline: context.clients.clock.now() + RECOVERY_TIMEOUT_MS, also },
    0,
  );
  if (!fault) return;
  const message = `${host.name} does not serve after its repair: ${await explain(fault, context)}`;
  throw new OperatorError({
    code: 'unconfirmed',
    message,
    next: advice`See what else is wrong with: ${muster('status')}`,
  });
}

async function storedConfig(machine: Machine, context: StepContext): Promise<string> {
  return phaseConfig(forHost(await storedInputFor(machine, context), await context.assertExpectedMachine(machine)));
}
