import { defineCommand } from '../../command.js';
import { withReadOnlyCluster } from '../../open/with-cluster.js';
import { booleanFlag, integerFlag, stringFlag } from '../../parse/flag.js';
import { observeFlags } from '../../parse/shared-flags.js';

export const etcdBackupCommand = defineCommand({
  usage: 'etcd backup',
  summary: 'save etcd, the PKI and the encryption config in one file',
  flags: {
    output: stringFlag('-o, --output <path>', 'the file, or a folder for it (default: CLUSTER-TIME.backup)'),
    dir: {
      ...stringFlag('--dir <folder>', 'the folder, in which it is named CLUSTER-TIME.backup'),
      conflicts: 'output',
    },
    keep: integerFlag('--keep <n>', 'then delete all but this many backups of the cluster in --dir', 100_000),
    seal: booleanFlag('--seal', 'encrypt it with the state key'),
    ...observeFlags,
  },
  examples: ['etcd backup -o prod.backup --seal', 'etcd backup --dir /var/backups/muster --keep 14'],
  extraArgumentHint: 'The file is named with -o.',
  async run(invocation) {
    const { saveBackup } = await import('../../handlers/etcd-backup.js');
    return withReadOnlyCluster(invocation, (context) => saveBackup(context, invocation));
  },
});
