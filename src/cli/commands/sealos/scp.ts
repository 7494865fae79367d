import { realpath } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { messageOf, OperatorError } from '../../../model/problem.js';
import { defineCommand } from '../../command.js';
import { targetFlags } from './flags.js';

export const scpCommand = defineCommand({
  usage: 'scp <source> <destination>',
  summary: 'upload a file or a folder to the hosts, in parallel',
  flags: targetFlags,
  examples: ['scp ./audit.yaml /etc/kubernetes/audit.yaml -r master'],
  async run(invocation) {
    const [given, destination] = invocation.args;
    const source = await realpath(given).catch((error: unknown) => {
      throw new OperatorError({
        code: 'bad-input',
        message: `Cannot read ${given}: ${messageOf(error)}`,
        next: 'Name a file or a folder here.',
      });
    });
    const [{ create }, { script }, { onEachHost }] = await Promise.all([
      import('tar'),
      import('../../../host/exec/script.js'),
      import('../../handlers/each-host.js'),
    ]);
    const receive = script(['receive'], { name: basename(source), destination });
    return onEachHost(invocation, (shell, timeoutMs) => {
      const stdin = create({ cwd: dirname(source), portable: true, strict: true }, [`./${basename(source)}`]);
      return shell.run(receive, { timeoutMs, stdin });
    });
  },
});
