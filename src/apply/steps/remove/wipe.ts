import { WIPE_MS } from '../../../host/machine.js';
import { advice, muster } from '../../../model/advice.js';
import { type ListedMember, peerAddresses } from '../../../model/observed.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import { type HostRecord, isForcedOut } from '../../../model/record.js';
import type { WipeScope } from '../../../model/wipe.js';
import { checkNotClone, findClones } from '../../../plan/safety/clones.js';
import { lastMaster } from '../../../plan/safety/quorum.js';
import { checkWipeScope, chooseWipeScope, learnFolders } from '../../../plan/safety/wipe-scope.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';

/**
 * Deletes what was `planned`. The undo of a failed join has no plan, and takes its scope from the record and the host.
 */
export async function wipe(context: StepContext, planned: WipeScope = {}, keepsSoftware = false): Promise<void> {
  // An earlier wipe may finish. An earlier join is stopped, since it is no longer wanted and may be stuck.
  if (context.host.phase === 'joining') await (await context.connect()).stopJob();
  const { machine, facts } = await context.inspect({ whenIdle: true });
  await assertSafeToWipe(context);

  const current = chooseWipeScope(context.host, facts);
  const { folders = current.folders, sharedFolders = current.sharedFolders, files = current.files } = planned;
  const scope = { folders, sharedFolders, files, spared: planned.spared ?? current.spared };
  const problem =
    checkNotClone(context.host, facts, context.record) ?? checkWipeScope(context.host.name, scope, current);
  if (problem) throw new Refusal(problem);

  // The wipe deletes the files that name these folders, and a second try must still know them.
  const used = learnFolders(context.host, facts.folders);
  await context.update({ ...used, ...(isForcedOut(context.host) ? { wipeBegun: true } : { phase: 'wiping' }) });
  try {
    const { endpointName } = context.record.identity ?? context.host;
    const clones = findClones(context.host, context.record);
    context.announce('wiping the host', WIPE_MS);
    const kept = await machine.wipe(context.host, { scope, clones, endpointName, keepsSoftware }, context.log);
    if (kept.length > 0) {
      context.warn(
        `${context.host.name} still has ${formatList(kept)}, which may not be this cluster's alone. Delete by hand what is no longer needed.`,
      );
    }
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    const next = advice`Its credentials stay on record. Fix the cause, and run the same command again, or: ${muster('apply')}`;
    throw new OperatorError({ code: 'cleanup-failed', message: error.message, next }, { cause: error });
  }
}

async function assertSafeToWipe(context: StepContext): Promise<void> {
  const { host, record, clients } = context;
  if (host.role !== 'master' || !record.identity) return;
  if (record.identity.externalEtcd) {
    clients.kube.reroute();
    if ((await clients.kube.access()).master.address === host.address) throw new Refusal(lastMaster(host.name));
  } else if ((await clients.etcd.members()).some((member) => mayBeOwnMember(host, member))) {
    const message = `${host.name} is still a member of etcd, so it was not wiped.`;
    throw new Refusal({ code: 'still-a-member', message, next: 'Run the same command again.' });
  }
}

/**
 * A member with the host's name or address counts as its own, unless the host is a tombstone, whose name and address
 * may have been reused.
 */
function mayBeOwnMember(host: HostRecord, member: ListedMember): boolean {
  if (member.id === host.memberId) return true;
  return host.phase !== 'tombstone' && (member.name === host.name || peerAddresses(member).includes(host.nodeAddress));
}
