import { applyClusterfile } from '../../src/commands/apply.js';
import { renewCerts } from '../../src/commands/certs.js';
import type { CommandContext, CommandResult } from '../../src/commands/context.js';
import { defragmentEtcd, recoverQuorum, removeEtcdMember, restoreBackup } from '../../src/commands/etcd.js';
import { removeNodes } from '../../src/commands/node-remove.js';
import { replaceNode } from '../../src/commands/node-replace.js';
import { abortRemovals, cleanUpNode, forgetNode, rebuildNode, resetCluster } from '../../src/commands/repair.js';
import { readStatus } from '../../src/commands/status.js';
import { beginMaintenance, endMaintenance, rebootNodes } from '../../src/commands/upkeep.js';
import { takeBackup } from '../../src/session/take-backup.js';
import { addressOf } from './model/host.js';
import type { Command } from './referee.js';

export interface CommandLine {
  name: string;
  /** The words before the first flag. */
  words: string[];
  flags: Record<string, string[]>;
  /** It takes no lock, and may change nothing. */
  isReadOnly: boolean;
}

/** `line` is what follows `muster`, and may name a host as `h3`. */
export function parseCommandLine(line: string): CommandLine {
  const [, name, rest] = /^((?:node |etcd |certs )?\S+)(.*)/.exec(line.replace(/\bh(\d)\b/g, (_, n) => addressOf(n)));
  const [[, ...words], ...given] = rest.split(' --').map((part) => part.split(' '));
  const flags: CommandLine['flags'] = {};
  for (const [flag, ...values] of given) flags[flag] = [...(flags[flag] ?? []), ...values];
  return { name, words, flags, isReadOnly: 'dry-run' in flags || name === 'status' || name === 'etcd backup' };
}

type Action = (context: CommandContext, line: CommandLine, command: Command) => Promise<Partial<CommandResult>>;

/** The function that each command calls. */
export const COMMANDS: Record<string, Action> = {
  apply: (context, { flags }) =>
    applyClusterfile(context, {
      forceRemove: flags['force-remove'],
      rejoin: flags.rejoin,
      allowMassRemoval: 'allow-mass-removal' in flags,
      upToDate: 'up-to-date' in flags,
    }),
  status: async (context, _, command) => {
    command.report('status', (command.operator.status = await readStatus(context)));
    return {};
  },
  'certs renew': (context) => renewCerts(context),
  'etcd backup': async ({ session }, _, { operator }) => {
    const { header, snapshot } = await takeBackup(session.clients, session.store.record);
    operator.backup = { header, hash: header.takenAt, snapshot: () => snapshot };
    return {};
  },
  'etcd restore': (context, _, { operator }) => restoreBackup(context, operator.backup),
  abort: abortRemovals,
  reset: resetCluster,
  'node remove': (context, { words, flags }) => removeNodes(context, words, 'force' in flags),
  'node replace': (context, { words, flags }) => replaceNode(context, words[0], flags.with[0], 'force' in flags),
  'node rebuild': (context, { words }) => rebuildNode(context, words[0]),
  'node maintenance': (context, { words, flags }) =>
    ('end' in flags ? endMaintenance : beginMaintenance)(context, words),
  'node reboot': (context, { words, flags }) =>
    // Shorter than the default, so that a host that stays down costs few polls.
    rebootNodes(context, words, { run: flags.run?.[0], ifRequired: 'if-required' in flags, bootTimeout: 120_000 }),
  'node cleanup': (context, { words }) => cleanUpNode(context, words[0]),
  'node forget': (context, { words, flags }) => forgetNode(context, words[0], 'lift-fence' in flags),
  'etcd defrag': (context) => defragmentEtcd(context),
  'etcd recover': (context, { flags }) => recoverQuorum(context, flags.from[0], flags.dead),
  'etcd remove-member': (context, { words }) => removeEtcdMember(context, words[0]),
};
