import { MOVE_MS } from '../../../host/mover.js';
import { advice, muster } from '../../../model/advice.js';
import { OperatorError } from '../../../model/problem.js';
import { CONTROL_PLANE_PARTS, type Part } from '../../../model/rollout.js';
import { RESTART_TIMEOUT_MS, watchNode } from '../../checks.js';
import { requireNoOutage } from '../../enforce-traits.js';
import { storedInputFor } from '../../kubeadm-input.js';
import { restartPods } from '../../restart-pods.js';
import type { StepContext } from '../../step-context.js';
import { awaitServing, explain } from '../rollout/health-gate.js';

/** Whether the host serves can be seen only once etcd and the balancers have followed, so `finishMove` waits for that. */
export async function moveHost(context: StepContext): Promise<void> {
  const machine = await context.connect();
  const { nodeAddress, role } = context.host;
  await context.awaitEarlierJob(machine);
  await requireNoOutage(context);
  context.announce('writing the new address', MOVE_MS);
  await machine.mover.move(await storedInputFor(machine, context), context.log);
  await context.awaitResult(0, async () => {
    const { marks, apiServer } = await context.assertExpectedMachine(machine);
    const isMoved = marks?.address === nodeAddress && (role !== 'master' || apiServer?.address === nodeAddress);
    return isMoved ? undefined : `its files do not name ${nodeAddress}`;
  });
}

export async function finishMove(context: StepContext): Promise<void> {
  const machine = await context.connect();
  const { role, etcdDataDir } = context.host;
  const parts: Part[] = role === 'master' ? [...CONTROL_PLANE_PARTS] : [];
  await context.awaitEarlierJob(machine);
  if (parts.length > 0) await machine.mover.wake(parts, context.log);
  await confirmNewAddress(parts, context);

  // kube-proxy and a pod network's agent read the host's address only when they start.
  await restartPods(({ hostNetwork }) => hostNetwork === true, context);
  if (etcdDataDir !== undefined) await machine.mover.finish(await storedInputFor(machine, context), context.log);
  await context.update({ movedFrom: undefined });
}

async function confirmNewAddress(parts: readonly Part[], context: StepContext): Promise<void> {
  const { clients, host } = context;
  const checkNode = watchNode(context);
  const also = async (): Promise<string | undefined> => {
    // This request verifies the API server's certificate against the new address.
    if (host.role === 'master' && !(await clients.isApiReady(host.address))) return 'its API server is not ready';
    const pending = await checkNode();
    if (pending !== undefined) return pending;
    const { addresses = [] } = (await context.node()) ?? {};
    return addresses.includes(host.nodeAddress) ? undefined : `its Node does not have ${host.nodeAddress} yet`;
  };
  const deadline = clients.clock.now() + RESTART_TIMEOUT_MS;
  const fault = await awaitServing(context, { parts: ['kubelet', ...parts], deadline, also }, 0);
  if (!fault) return;
  throw new OperatorError({
    code: 'unconfirmed',
    message: `${host.name} does not serve at its new address: ${await explain({ ...fault, part: fault.part ?? 'kubelet' }, context)}`,
    next: advice`Correct the cause, and run the same command again. To wipe it and join it again instead, run: ${muster('node rebuild', host.name)}`,
  });
}
