import { realpath } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { create } from 'tar';
import { script } from '../../../host/exec/script.js';
import { messageOf, OperatorError } from '../../../model/problem.js';
import type { CommandHandler } from '../../invocation.js';
import { onEachHost } from './each-host.js';

export const run: CommandHandler = async (invocation) => {
  const [given = '', destination = ''] = invocation.args;
  const source = await realpath(given).catch((error: unknown) => {
    throw new OperatorError({
      code: 'bad-input',
      message: `Cannot read ${given}: ${messageOf(error)}`,
      next: 'Name a file or a folder here.',
    });
  });
  const receive = script(['receive'], { name: basename(source), destination });
  return onEachHost(invocation, (shell, timeoutMs) => {
    const stdin = create({ cwd: dirname(source), portable: true, strict: true }, [`./${basename(source)}`]);
    return shell.run(receive, { timeoutMs, stdin });
  });
};
