import type { Member } from '../../../model/observed.js';
import { messageOf, type Problem, Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { checkRemoval } from '../../../plan/safety/quorum.js';
import type { StepContext } from '../../step-context.js';

/** etcd itself refuses until its voters have been connected for 5 s, and a slow member looks down for a moment. */
const SETTLES_MS = 40_000;

export async function removeMember(step: StepOf<'etcd-member-remove'>, context: StepContext): Promise<void> {
  // A kubeadm that is still running would add its member again. One that we cannot reach is past stopping.
  if (context.record.hosts.get(step.host)?.phase === 'joining') {
    await context.connect().then(
      (machine) => machine.stopJob(),
      (error) => context.log(messageOf(error)),
    );
  }
  await takeOutMember(step.memberId, context);
}

/** Checks the quorum rule on a fresh view before each attempt, and is done only when the list no longer has the ID. */
export async function takeOutMember(id: string, context: StepContext): Promise<void> {
  const { etcd, kube } = context.clients;
  let refusal: Problem | undefined;
  let lastError = 'the member is still listed';

  const attempt = async (): Promise<string | undefined> => {
    const { quorum, members } = await etcd.observe(id);
    const leaving = members.find((member) => member.id === id);
    if (quorum && !leaving) return undefined;
    // Its own health matters only to whether there is a quorum now, which a read has just proved or disproved.
    refusal = checkRemoval(
      members.map((member) => (member === leaving ? { ...member, healthy: quorum } : member)),
      id,
    );
    if (refusal) return 'etcd would not keep its quorum';

    const failure = await remove(id, members, context).then(() => undefined, messageOf);
    lastError = failure ?? lastError;
    const listed = await etcd.members().catch(() => members);
    return listed.some((member) => member.id === id) ? lastError : undefined;
  };

  try {
    await context.awaitResult(SETTLES_MS, attempt);
  } catch (error) {
    throw refusal ? new Refusal(refusal) : error;
  }
  kube.reroute();
}

async function remove(id: string, members: readonly Member[], context: StepContext): Promise<void> {
  const { etcd } = context.clients;
  const heir = members.find((member) => member.id !== id && member.healthy && !member.learner);
  if (heir && members.some((member) => member.id === id && member.leader)) {
    // This only spares the cluster an election, so the removal goes ahead without it.
    await etcd
      .moveLeader(id, heir.id)
      .catch((error) => context.log(`The leadership did not move: ${messageOf(error)}`));
  }
  await etcd.removeMember(id);
}
