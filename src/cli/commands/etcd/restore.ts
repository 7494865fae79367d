import { defineCommand } from '../../command.js';
import { changeCluster } from '../../open/with-cluster.js';
import { changeFlags } from '../../parse/shared-flags.js';

export const etcdRestoreCommand = defineCommand({
  usage: 'etcd restore <backup>',
  summary: 'restore the cluster from a backup, also onto blank masters',
  flags: changeFlags,
  examples: ['etcd restore prod.backup', 'etcd restore prod.backup --accept-new-host-key m1,m2,m3'],
  async run(invocation) {
    const [{ restoreBackup }, { readBackup }, { clusterFromRecord }] = await Promise.all([
      import('../../../commands/etcd.js'),
      import('../../../state/backup.js'),
      import('../../open/find-cluster.js'),
    ]);
    const target = await clusterFromRecord(invocation);
    const backup = await readBackup(invocation.args[0], await target.folder.findCipher());
    return changeCluster(invocation, (context) => restoreBackup(context, backup), { target });
  },
});
