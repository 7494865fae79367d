import { defineCommand } from '../../command.js';
import { readCluster } from '../../open/with-cluster.js';
import { text, toggle } from '../../parse/flag.js';
import { observeFlags } from '../../parse/shared-flags.js';

export const etcdBackupCommand = defineCommand({
  usage: 'etcd backup',
  summary: 'save etcd, the PKI and the encryption config in one file',
  flags: {
    output: text('-o, --output <path>', 'the file, or a folder for it (default: CLUSTER-TIME.backup)'),
    seal: toggle('--seal', 'encrypt it with the state key'),
    ...observeFlags,
  },
  examples: ['etcd backup -o prod.backup --seal'],
  extraArgumentHint: 'The file is named with -o.',
  async run(invocation) {
    const { saveBackup } = await import('../../handlers/etcd-backup.js');
    return readCluster(invocation, (context) => saveBackup(context, invocation));
  },
});
