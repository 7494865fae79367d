import { MOVE_MS } from '../../../host/mover.js';
import { messageOf } from '../../../model/problem.js';
import type { StepOf } from '../../../model/step.js';
import { hasAnyHost } from '../../../plan/move/move-steps.js';
import { formatEndpoint } from '../../../util/address.js';
import { RESTART_TIMEOUT_MS } from '../../checks.js';
import type { StepContext } from '../../step-context.js';

export async function copyEtcdData(context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  context.announce(`copying to ${context.host.etcdDataDir}/before-move`, MOVE_MS);
  await machine.mover.copyEtcdData(context.host, context.log);
}

/** The quorum that `updateMember` waits for is the result of this step on all the masters together. */
export async function openDetours({ detours }: StepOf<'etcd-detour'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  await machine.mover.openDetours(context.host, detours, context.log);
}

export async function updateMember({ memberId }: StepOf<'etcd-member-update'>, context: StepContext): Promise<void> {
  const { etcd } = context.clients;
  const { nodeAddress, movedFrom = [] } = context.host;
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  await machine.mover.wake(['etcd'], context.log);

  const readUrls = async (): Promise<readonly string[] | undefined> =>
    (await etcd.members()).find(({ id }) => id === memberId)?.peerUrls;
  const isOld = (url: string): boolean => hasAnyHost(url, movedFrom);
  let peerUrls: readonly string[] | undefined;
  await context.awaitResult(RESTART_TIMEOUT_MS, async () => {
    try {
      peerUrls = await readUrls();
      if (!peerUrls?.some(isOld)) return undefined;
      await etcd.updateMember(
        memberId,
        peerUrls.map((url) => (isOld(url) ? withHost(url, nodeAddress) : url)),
      );
      return 'etcd still has the old peer URL';
    } catch (error) {
      return `waiting for etcd's quorum (${messageOf(error).split('\n')[0]})`;
    }
  });
  if (peerUrls) await context.update({ peerUrls });
}

function withHost(url: string, address: string): string {
  const { protocol, port } = new URL(url);
  return `${protocol}//${formatEndpoint(address, Number(port))}`;
}
