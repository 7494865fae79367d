import type { JoinPart } from '../../../host/kubeadm/input.js';
import { JOIN_MS, type Machine } from '../../../host/machine.js';
import type { Member } from '../../../model/observed.js';
import { type Problem, Refusal } from '../../../model/problem.js';
import { ownMember } from '../../../plan/inventory/match-hosts.js';
import { checkAddition } from '../../../plan/safety/quorum.js';
import { pollUntilDone } from '../../../util/clock.js';
import { whilePeersLive } from '../../peer-watch.js';
import type { StepContext } from '../../step-context.js';
import type { KubeletBackoff } from './kubelet-backoff.js';

const ETCD_TIMEOUT_MS = 20_000;
const PAUSE_MS = 200;

interface MasterJoin {
  readonly machine: Machine;
  readonly backoff: KubeletBackoff;
  readonly run: (part: JoinPart) => Promise<void>;
}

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

/** Runs a master's kubeadm. With `members`, etcd is ready for it now. Without, it waits for its turn, or needs none. */
export async function joinMaster(
  { machine, backoff, run }: MasterJoin,
  members: readonly Member[] | undefined,
  context: StepContext,
): Promise<void> {
  const waitsForTurn = context.host.etcdDataDir !== undefined && !members;
  if (waitsForTurn) {
    // etcd takes one new member at a time. All that comes before that is done while other masters have their turn.
    await whilePeersLive(machine, 'api', context, () => run('before-etcd'));
    await context.awaitTurn('to join etcd');
  }
  const peers = waitsForTurn ? await requireEtcdCanGrow(context) : members;
  const ended = new AbortController();
  // It only saves time, so the job does not depend on it.
  accompany(backoff, ended.signal, context).catch(() => undefined);
  const job = (): Promise<void> => run(waitsForTurn ? 'from-etcd' : 'whole');
  await whilePeersLive(machine, peers ? { etcd: peers } : 'api', context, job).finally(() => ended.abort());
}

/** Passes the turn on as soon as the new member votes, which is long before kubeadm ends. */
async function accompany(backoff: KubeletBackoff, ended: AbortSignal, context: StepContext): Promise<void> {
  const { clients, host } = context;
  const until = (isSo: () => Promise<boolean>): Promise<unknown> =>
    pollUntilDone(
      clients.clock,
      JOIN_MS,
      async () => (ended.aborted || (await isSo().catch(() => false)) ? undefined : 'not yet'),
      PAUSE_MS,
    );
  if (host.etcdDataDir !== undefined)
    await until(async () => ownMember(host, await clients.etcd.members())?.learner === false);
  context.turn.pass();

  await until(async () => {
    const node = await context.node();
    if (!node && !ended.aborted) await backoff.cutShort(node);
    return node !== undefined;
  });
}
