import type { JoinPart } from '../../../host/kubeadm/input.js';
import type { Machine } from '../../../host/machine.js';
import type { Member } from '../../../model/observed.js';
import { type Problem, Refusal } from '../../../model/problem.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { checkAddition } from '../../../plan/safety/quorum.js';
import { whilePeersLive } from '../../peer-watch.js';
import type { StepContext } from '../../step-context.js';

const ETCD_TIMEOUT_MS = 20_000;
const PAUSE_MS = 300;

/** Returns etcd's members. */
export async function requireEtcdCanGrow(context: StepContext): Promise<readonly Member[]> {
  let members: readonly Member[] = [];
  let problem: Problem | undefined;
  await context.poll(ETCD_TIMEOUT_MS, async () => {
    ({ members } = await context.clients.etcd.observe());
    problem = checkAddition(members, context.label.name);
    return problem && 'waiting for every etcd member to be healthy';
  });
  if (problem) throw new Refusal(problem);
  return members;
}

/** etcd takes one new member at a time. All that comes before that is done while other masters have their turn. */
export async function joinMasterInTurn(
  machine: Machine,
  context: StepContext,
  run: (part: JoinPart) => Promise<void>,
): Promise<void> {
  await whilePeersLive(machine, false, context, () => run('before-etcd'));
  context.progress('waiting for its turn to join etcd');
  await context.turn.comes;
  await joinMaster(machine, await requireEtcdCanGrow(context), context, () => run('from-etcd'));
}

/** Runs the job that adds a master to etcd's `members`, which are undefined for an external etcd. */
export async function joinMaster(
  machine: Machine,
  members: readonly Member[] | undefined,
  context: StepContext,
  job: () => Promise<void>,
): Promise<void> {
  const ended = new AbortController();
  const hasMember = members !== undefined;
  // It only saves time, so the job does not depend on it.
  accompany(machine, hasMember, ended.signal, context).catch(() => undefined);
  await whilePeersLive(machine, hasMember, context, job, members).finally(() => ended.abort());
}

async function accompany(
  machine: Machine,
  hasMember: boolean,
  ended: AbortSignal,
  context: StepContext,
): Promise<void> {
  const { clients, host } = context;
  const until = async (isSo: () => Promise<boolean>): Promise<void> => {
    do {
      await clients.clock.sleep(PAUSE_MS);
      ended.throwIfAborted();
    } while (!(await isSo().catch(() => false)));
  };
  if (hasMember) await until(async () => ownMember(host, await clients.etcd.members())?.learner === false);
  context.turn.pass();

  // From 1.33 the kubelet talks only to its own API server. It has backed off for up to 7 s by the time that serves.
  await until(() => clients.isApiReady(host.address));
  if (!(await context.node()) && !ended.aborted) await machine.upgrader.restartKubelet();
}
