import { peerAddresses, type ListedMember } from '../../model/live.js';
import { OperatorError, Refusal } from '../../model/problem.js';
import type { HostRecord } from '../../model/record.js';
import { lastMaster } from '../../plan/quorum.js';
import { isOut } from '../../plan/wanted.js';
import type { StepContext } from '../step-context.js';

export async function cleanUp(context: StepContext, keepsSoftware = false): Promise<void> {
  const machine = await context.reach();
  // An earlier wipe is left to end. A join that is no longer wanted, and may be stuck, is not.
  await (context.host.phase === 'joining' ? machine.stopJob() : machine.awaitJob());
  await checkDispensable(context);

  await context.update(isOut(context.host) ? { wipeBegun: true } : { phase: 'wiping' });
  try {
    const { endpointName } = context.record.identity ?? context.host;
    await machine.wipe(
      context.host,
      { documents: context.session.desired.kubeadm, endpointName, keepsSoftware },
      context.log,
    );
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    const next = `Its credentials stay on record. Mend the cause, and run the same command again, or: muster apply`;
    throw new OperatorError({ code: 'cleanup-failed', message: error.message, next }, { cause: error });
  }
}

async function checkDispensable(context: StepContext): Promise<void> {
  const { host, record, world } = context;
  if (host.role !== 'master' || !record.identity) return;
  if (record.identity.externalEtcd) {
    world.kube.reroute();
    if ((await world.kube.access()).master.address === host.address) throw new Refusal(lastMaster(host.name));
  } else if ((await world.etcd.members()).some((member) => mayBeOwnMember(host, member))) {
    const message = `${host.name} is still a member of etcd, so it was not wiped.`;
    throw new Refusal({ code: 'still-a-member', message, next: 'Run the same command again.' });
  }
}

/** A member with its name or its address is not shown to be another's, unless the host is out and may have lost both. */
function mayBeOwnMember(host: HostRecord, member: ListedMember): boolean {
  if (member.id === host.memberId) return true;
  return host.phase !== 'tombstone' && (member.name === host.name || peerAddresses(member).includes(host.nodeAddress));
}
