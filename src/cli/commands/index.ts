import type { CommandDefinition, CommandGroup } from '../command.js';
import { abortCommand } from './abort.js';
import { applyCommand } from './apply.js';
import { bundleCommand } from './bundle.js';
import { certsCheckCommand } from './certs/check.js';
import { certsRenewCommand } from './certs/renew.js';
import { certsRotateCaCommand } from './certs/rotate-ca.js';
import { completionCommand } from './completion.js';
import { etcdBackupCommand } from './etcd/backup.js';
import { etcdDefragCommand } from './etcd/defrag.js';
import { etcdRecoverCommand } from './etcd/recover.js';
import { etcdRemoveMemberCommand } from './etcd/remove-member.js';
import { etcdRestoreCommand } from './etcd/restore.js';
import { historyCommand } from './history.js';
import { importCommand } from './import.js';
import { initCommand } from './init.js';
import { kubeconfigCommand } from './kubeconfig.js';
import { logsCommand } from './logs.js';
import { nodeCleanupCommand } from './node/cleanup.js';
import { nodeForgetCommand } from './node/forget.js';
import { nodeMaintenanceCommand } from './node/maintenance.js';
import { nodeMoveCommand } from './node/move.js';
import { nodeRebootCommand } from './node/reboot.js';
import { nodeRebuildCommand } from './node/rebuild.js';
import { nodeRemoveCommand } from './node/remove.js';
import { nodeReplaceCommand } from './node/replace.js';
import { planCommand } from './plan.js';
import { resetCommand } from './reset.js';
import { addCommand } from './sealos/add.js';
import { certCommand } from './sealos/cert.js';
import { deleteCommand } from './sealos/delete.js';
import { execCommand } from './sealos/exec.js';
import { genCommand } from './sealos/gen.js';
import { loadCommand } from './sealos/load.js';
import { runCommand } from './sealos/run.js';
import { scpCommand } from './sealos/scp.js';
import { statusCommand } from './status.js';
import { supportCommand } from './support.js';
import { validateCommand } from './validate.js';
import { watchCommand } from './watch.js';

/** In the order of `muster --help`. */
export const COMMANDS: readonly (CommandDefinition | CommandGroup)[] = [
  initCommand,
  validateCommand,
  planCommand,
  applyCommand,
  statusCommand,
  logsCommand,
  {
    name: 'node',
    summary: 'remove, replace, rebuild, reboot, move, clean up or forget hosts',
    commands: [
      nodeRemoveCommand,
      nodeReplaceCommand,
      nodeRebuildCommand,
      nodeRebootCommand,
      nodeMaintenanceCommand,
      nodeMoveCommand,
      nodeCleanupCommand,
      nodeForgetCommand,
    ],
  },
  abortCommand,
  {
    name: 'etcd',
    summary: "back up, restore or repair the cluster's etcd",
    commands: [etcdRemoveMemberCommand, etcdRecoverCommand, etcdDefragCommand, etcdBackupCommand, etcdRestoreCommand],
  },
  {
    name: 'certs',
    summary: 'check or renew the certificates, or replace the CAs',
    commands: [certsCheckCommand, certsRenewCommand, certsRotateCaCommand],
  },
  bundleCommand,
  importCommand,
  watchCommand,
  kubeconfigCommand,
  historyCommand,
  supportCommand,
  resetCommand,
  completionCommand,
];

/** These have the names and the flags that sealos has, and use the same planner as the others. */
export const SEALOS_COMMANDS: readonly CommandDefinition[] = [
  runCommand,
  genCommand,
  addCommand,
  deleteCommand,
  execCommand,
  scpCommand,
  loadCommand,
  certCommand,
];
