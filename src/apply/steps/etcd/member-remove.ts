import type { Member } from '../../../model/observed.js';
import { messageOf, type Problem, Refusal } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { checkRemoval } from '../../../plan/safety/quorum.js';
import type { StepContext } from '../../step-context.js';

/** etcd refuses a removal until its voters have been connected for 5 s, and a slow member can look down briefly. */
const STABLE_TIMEOUT_MS = 40_000;

export async function removeMember(step: StepOf<'etcd-member-remove'>, context: StepContext): Promise<void> {
  // A kubeadm that is still running would add its member again. If the host is unreachable, we go on anyway.
  if (context.record.hosts.get(step.host)?.phase === 'joining') {
    await context.connect().then(
      (machine) => machine.stopJob(),
      (error) => context.log(messageOf(error)),
    );
  }
  await removeMemberSafely(step.memberId, context);
}

/** Checks the quorum rule again before each attempt, and finishes only when etcd no longer lists the member. */
export async function removeMemberSafely(id: string, context: StepContext): Promise<void> {
  const { etcd, kube } = context.clients;
  let refusal: Problem | undefined;
  let lastError = 'the member is still listed';

  const attempt = async (): Promise<string | undefined> => {
    const { quorum, members } = await etcd.observe(id);
    const leaving = members.find((member) => member.id === id);
    if (quorum && !leaving) return undefined;
    // The leaving member's health matters only for the current quorum, which the read above has just tested.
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
    await context.awaitResult(STABLE_TIMEOUT_MS, attempt);
  } catch (error) {
    throw refusal ? new Refusal(refusal) : error;
  }
  kube.reroute();
}

async function remove(id: string, members: readonly Member[], context: StepContext): Promise<void> {
  await handOverLeadership(id, members, context);
  await context.clients.etcd.removeMember(id);
}

/** For a member that is about to stop. It only avoids an election, so a failure is no error. */
export async function handOverLeadership(id: string, members: readonly Member[], context: StepContext): Promise<void> {
  const successor = members.find((member) => member.id !== id && member.healthy && !member.learner);
  if (!successor || !members.some((member) => member.id === id && member.leader)) return;
  await context.clients.etcd
    .moveLeader(id, successor.id)
    .catch((error) => context.log(`The leadership did not move: ${messageOf(error)}`));
}
