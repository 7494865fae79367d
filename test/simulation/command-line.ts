import { applyClusterfile } from '../../src/commands/apply.js';
import type { CommandContext, CommandResult } from '../../src/commands/context.js';
import { recoverQuorum, removeEtcdMember } from '../../src/commands/etcd.js';
import { removeNodes } from '../../src/commands/node-remove.js';
import { replaceNode } from '../../src/commands/node-replace.js';
import { abortRemovals, cleanUpNode, forgetNode, resetCluster } from '../../src/commands/repair.js';
import { addressOf } from './host.js';

export interface CommandLine {
  name: string;
  /** The words before the first flag. */
  words: string[];
  flags: Record<string, string[]>;
}

/** `line` is what follows `muster`, and may name a host as `h3`. */
export function parseCommandLine(line: string): CommandLine {
  const [, name, rest] = /^((?:node |etcd |certs )?\S+)(.*)/.exec(line.replace(/\bh(\d)\b/g, (_, n) => addressOf(n)));
  const [[, ...words], ...flags] = rest.split(' --').map((part) => part.split(' '));
  return { name, words, flags: Object.fromEntries(flags.map(([flag, ...values]) => [flag, values])) };
}

/** The function that each command calls. */
export const COMMANDS: Record<string, (context: CommandContext, line: CommandLine) => Promise<CommandResult>> = {
  apply: (context, { flags }) =>
    applyClusterfile(context, {
      forceRemove: flags['force-remove'],
      rejoin: flags.rejoin,
      allowMassRemoval: 'allow-mass-removal' in flags,
      upToDate: 'up-to-date' in flags,
    }),
  abort: abortRemovals,
  reset: resetCluster,
  'node remove': (context, { words, flags }) => removeNodes(context, words, 'force' in flags),
  'node replace': (context, { words, flags }) => replaceNode(context, words[0], flags.with[0], 'force' in flags),
  'node cleanup': (context, { words }) => cleanUpNode(context, words[0]),
  'node forget': (context, { words, flags }) => forgetNode(context, words[0], 'lift-fence' in flags),
  'etcd recover': (context, { flags }) => recoverQuorum(context, flags.from[0], flags.dead),
  'etcd remove-member': (context, { words }) => removeEtcdMember(context, words[0]),
};
