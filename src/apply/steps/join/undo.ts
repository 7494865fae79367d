import { isInService } from '../../../model/record.js';
import type { WipeScope } from '../../../model/wipe.js';
import { hasFinishedKubeadm } from '../../../plan/membership/join.js';
import type { StepContext } from '../../step-context.js';
import { rollBack } from './rollback.js';

const REGISTERS_MS = 30_000;

/** The kubeadm of a run that was cut short may still be running. Only if it does not get to its end is it undone. */
export async function undoJoin(context: StepContext, planned?: WipeScope): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  if (!hasFinishedKubeadm(await context.assertExpectedMachine(machine), context.record))
    return rollBack(context, true, planned);
  if (!context.record.identity || (await registers(context))) return;

  // Somebody has deleted its Node. The only master cannot be undone, but its kubelet registers again when it starts.
  const hasServingMaster = [...context.record.hosts.values()].some(
    (host) => host.role === 'master' && isInService(host),
  );
  await (hasServingMaster ? rollBack(context, true, planned) : machine.upgrader.restartKubelet());
}

/** From 1.34, a worker's kubeadm ends before its kubelet has made the Node, so a Node that is absent may yet come. */
async function registers(context: StepContext): Promise<boolean> {
  const pending = async (): Promise<string | undefined> => ((await context.node()) ? undefined : 'it has no Node yet');
  return (await context.poll(REGISTERS_MS, pending)) === undefined;
}
