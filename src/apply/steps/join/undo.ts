import { messageOf, OperatorError, Refusal } from '../../../model/problem.js';
import { isInService } from '../../../model/record.js';
import type { WipeScope } from '../../../model/wipe.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { hasFinishedKubeadm } from '../../../plan/inventory/host-state.js';
import type { StepContext } from '../../step-context.js';
import { removeMemberSafely } from '../etcd/member-remove.js';
import { deleteNode } from '../remove/delete-node.js';
import { wipe } from '../remove/wipe.js';

const REGISTER_TIMEOUT_MS = 30_000;

/** An interrupted run's kubeadm may still be running. Waits for it, and undoes the join only if it did not finish. */
export async function undoJoin(context: StepContext, planned?: WipeScope): Promise<void> {
  const { machine, facts } = await context.inspect({ whenIdle: true });
  if (!hasFinishedKubeadm(facts, context.record)) return rollBack(context, true, planned);
  if (!context.record.identity || (await awaitNode(context))) return;

  // Somebody has deleted its Node. The only master cannot be undone, but its kubelet registers again when it starts.
  const hasServingMaster = [...context.record.hosts.values()].some(
    (host) => host.role === 'master' && isInService(host),
  );
  await (hasServingMaster ? rollBack(context, true, planned) : machine.upgrader.restartKubelet());
}

/** From 1.34, a worker's kubeadm exits before its kubelet has created the Node, so a missing Node may still appear. */
async function awaitNode(context: StepContext): Promise<boolean> {
  const pending = async (): Promise<string | undefined> => ((await context.node()) ? undefined : 'it has no Node yet');
  return (await context.poll(REGISTER_TIMEOUT_MS, pending)) === undefined;
}

/** Undoes an unfinished join, including its etcd learner. If this is interrupted too, the next plan finishes it. */
async function rollBack(context: StepContext, keepsSoftware: boolean, planned?: WipeScope): Promise<void> {
  const { identity } = context.record;
  context.progress('undoing the unfinished join');
  if (identity && context.host.etcdDataDir !== undefined) {
    const member = ownMember(context.host, await context.clients.etcd.members());
    if (member) await removeMemberSafely(member.id, context);
  }
  await wipe(context, planned, keepsSoftware);
  if (identity) await deleteNode(context);
}

/** Undoes a failed join, and returns its error with a line that says whether the undo worked. */
export async function rollBackAfter(failure: OperatorError, context: StepContext): Promise<OperatorError> {
  const { address, name, hostKey } = context.host;
  let outcome = `The join was undone, and ${name} is blank again.`;
  try {
    // Other hosts of the same plan may be pulling from its registry.
    await rollBack(context, context.record.registry?.address === address);
    await context.session.store.change({ drop: [address] });
    context.session.targets.pins.set(address, hostKey);
  } catch (error) {
    outcome = `The join could not be undone yet: ${messageOf(error)}`;
  }
  const problem = { ...failure.problem, message: `${failure.message}\n${outcome}` };
  // A master that etcd cannot take is refused alike before its join and at its turn.
  return failure instanceof Refusal ? new Refusal(problem) : new OperatorError({ ...problem, code: 'join-failed' });
}
