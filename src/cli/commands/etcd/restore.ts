import { restoreBackup } from '../../../commands/etcd.js';
import { readBackup } from '../../../state/backup.js';
import type { CommandHandler } from '../../invocation.js';
import { clusterFromRecord } from '../../open/find-cluster.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: CommandHandler = async (invocation) => {
  const subject = await clusterFromRecord(invocation);
  const backup = await readBackup(invocation.args[0] ?? '', await subject.folder.findCipher());
  return changeCluster(invocation, (context) => restoreBackup(context, backup), { subject });
};
