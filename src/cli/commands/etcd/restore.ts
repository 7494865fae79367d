import { restoreBackup } from '../../../commands/etcd.js';
import { readBackup } from '../../../state/backup.js';
import type { Action } from '../../invocation.js';
import { subjectOnRecord } from '../../open/find-cluster.js';
import { changeCluster } from '../../open/open-cluster.js';

export const run: Action = async (invocation) => {
  const subject = await subjectOnRecord(invocation);
  const backup = await readBackup(invocation.args[0] ?? '', await subject.folder.findSeal());
  return changeCluster(invocation, (context) => restoreBackup(context, backup), { subject });
};
