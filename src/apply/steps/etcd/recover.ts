import { randomBytes } from 'node:crypto';
import { REBUILD_MS } from '../../../host/local-etcd.js';
import { advice, muster } from '../../../model/advice.js';
import { NoRoute } from '../../../model/no-route.js';
import { Refusal } from '../../../model/problem.js';
import type { HostRecord } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import { slowEtcd } from '../../../plan/safety/unknown-state.js';
import { confirmSoleMember } from '../../checks.js';
import { requireStaticImages } from '../../images/require-images.js';
import type { StepContext } from '../../step-context.js';
import { requireRestoreTool } from './restore-tool.js';

export async function recoverEtcd({ host: from, dead }: StepOf<'etcd-recover'>, context: StepContext): Promise<void> {
  const { store } = context.session;
  const machine = await context.connect();

  // A new token gives new cluster and member IDs, so that an old member can never pass for a current one.
  const recovery = store.record.recovery ?? { from, dead, token: `recovery-${randomBytes(6).toString('hex')}` };
  await context.awaitEarlierJob(machine);
  await requireStaticImages(context);
  await requireRestoreTool(machine, recovery.token, context);
  if (!store.record.recovery) {
    if (await hasQuorum(context)) {
      const message = 'etcd has its quorum back, so nothing was changed.';
      throw new Refusal({ code: 'has-quorum', message, next: advice`See the cluster with: ${muster('status')}` });
    }
    // A silent etcd proves nothing if we have lost the connection to its host, so that is checked again.
    await context.assertExpectedMachine(machine);
    await store.change({ fields: { recovery } });
  }

  context.announce('rebuilding etcd', REBUILD_MS);
  await machine.etcd.recover(context.host, recovery.token, context.log);
  const member = await confirmSoleMember(context);

  const masters = [...store.record.hosts.values()].filter(
    ({ role, phase }) => role === 'master' && phase !== 'tombstone',
  );
  const put = masters.map((host): HostRecord => {
    // The only master's join cannot be undone, so it counts as joined.
    const phase = host.phase === 'joining' ? 'joined' : host.phase;
    if (host.address === from) return { ...host, phase, memberId: member?.id };
    if (recovery.dead.includes(host.address)) return { ...host, phase: 'forcing', grounds: 'off' };
    return host.phase === 'forcing' ? host : { ...host, phase: 'wiping' };
  });
  await store.change({ fields: { recovery: undefined }, put });
}

/** An etcd that starts without a quorum accepts no connections. Any other failure says nothing about the quorum. */
async function hasQuorum({ clients }: StepContext): Promise<boolean> {
  try {
    const { quorum, slow } = await clients.etcd.observe();
    if (slow) throw new Refusal(slowEtcd());
    return quorum;
  } catch (error) {
    if (error instanceof NoRoute && error.isTransient) return false;
    throw error;
  }
}
