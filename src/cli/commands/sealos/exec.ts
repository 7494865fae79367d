import { OperatorError } from '../../../model/problem.js';
import { shellQuote } from '../../../util/shell-quote.js';
import { defineCommand } from '../../command.js';
import { targetFlags } from './flags.js';

/** An option, a number or an operator, which only makes sense after the word before it. */
const NO_COMMAND = /^\s*([-+|&;]|\d+\s*$)/;

/** As in sealos, each argument is a command of its own. */
export const execCommand = defineCommand({
  usage: 'exec <command...>',
  summary: 'run commands as root on the hosts, in parallel',
  flags: targetFlags,
  examples: ["exec -r master 'df -h /var/lib/etcd'"],
  unrecordedArgs: true,
  async run(invocation) {
    const { args, terminal } = invocation;
    const hint = `For one command, put all of it in quotes: ${shellQuote(args.map(quoteIfSpaced).join(' '))}`;
    const notACommand = args.find((argument) => NO_COMMAND.test(argument));
    if (notACommand !== undefined) {
      const message = `Each argument runs as a command of its own, and ${shellQuote(notACommand)} is not one. Nothing was run.`;
      throw new OperatorError({ code: 'bad-input', message, next: args.length > 1 ? hint : 'Give a command.' });
    }
    if (args.length > 1 && !/\s/.test(args[0])) terminal.warn(`These run as ${args.length} commands. ${hint}`);

    const script = args.map((command) => `(eval ${shellQuote(command)}) || exit`).join('\n');
    const { onEachHost } = await import('../../handlers/each-host.js');
    return onEachHost(invocation, (shell, timeoutMs) => shell.run(script, { timeoutMs }));
  },
});

function quoteIfSpaced(word: string): string {
  return /\s/.test(word) ? shellQuote(word) : word;
}
