import { messageOf, OperatorError } from '../../../model/problem.js';
import type { WipeScope } from '../../../model/wipe.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import type { StepContext } from '../../step-context.js';
import { takeOutMember } from '../etcd/member-remove.js';
import { deleteNode } from '../remove/delete-node.js';
import { wipe } from '../remove/wipe.js';

/** Undoes a join that did not finish, its learner included. If this is cut short too, the next plan ends it. */
export async function rollBack(context: StepContext, keepsSoftware: boolean, planned?: WipeScope): Promise<void> {
  const { identity } = context.record;
  context.progress('undoing the unfinished join');
  if (identity && context.host.etcdDataDir !== undefined) {
    const member = ownMember(context.host, await context.clients.etcd.members());
    if (member) await takeOutMember(member.id, context);
  }
  await wipe(context, planned, keepsSoftware);
  if (identity) await deleteNode(context);
}

/** Returns the failure of a join, with what became of the host. */
export async function rollBackAfter(failure: OperatorError, context: StepContext): Promise<OperatorError> {
  const { address, name, hostKey } = context.host;
  let fate = `The join was undone, and ${name} is blank again.`;
  try {
    // Other hosts of the same plan may be pulling from its registry.
    await rollBack(context, context.record.registry?.address === address);
    await context.session.store.change({ drop: [address] });
    context.session.targets.pins.set(address, hostKey);
  } catch (error) {
    fate = `The join could not be undone yet: ${messageOf(error)}`;
  }
  return new OperatorError({ ...failure.problem, code: 'join-failed', message: `${failure.message}\n${fate}` });
}
