import { existsSync } from 'node:fs';
import { writeClusterfileText } from '../../clusterfile/file.js';
import { parseClusterfile } from '../../clusterfile/read/read.js';
import { OperatorError } from '../../model/problem.js';
import type { Invocation } from '../command.js';
import type { NewClusterOptions } from '../commands/sealos/flags.js';
import type { Exit } from '../exit.js';
import { cannotWrite } from '../interact/write-error.js';
import { connectionOptions } from '../open/open-cluster.js';
import { DEFAULT_FILE } from '../parse/shared-flags.js';
import { clusterfileFromFlags } from './clusterfile-from-flags.js';

export async function runGen(invocation: Invocation<NewClusterOptions & { readonly output?: string }>): Promise<Exit> {
  const { options, terminal } = invocation;
  const text = await clusterfileFromFlags(invocation, connectionOptions(options).login);
  for (const warning of parseClusterfile(text, options.output ?? DEFAULT_FILE).warnings) terminal.warn(warning);
  if (options.output === undefined) {
    // Not through the terminal, which would replace any control character in the operator's own text.
    process.stdout.write(terminal.json ? `${JSON.stringify({ clusterfile: text })}\n` : text);
    return 'done';
  }
  if (existsSync(options.output)) {
    throw new OperatorError({
      code: 'file-exists',
      message: `${options.output} exists already.`,
      next: 'Name another file, or delete it.',
    });
  }
  await writeClusterfileText(options.output, text).catch(cannotWrite(options.output, '-o'));
  terminal.say(`Wrote ${options.output}.`);
  return 'done';
}
