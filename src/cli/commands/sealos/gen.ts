import { existsSync } from 'node:fs';
import { writeClusterfileText } from '../../../clusterfile/file.js';
import { parseClusterfile } from '../../../clusterfile/read/read.js';
import { OperatorError } from '../../../model/problem.js';
import { cannotWrite } from '../../interact/write-error.js';
import type { CommandHandler } from '../../invocation.js';
import { connectionOf } from '../../open/open-cluster.js';
import { DEFAULT_FILE } from '../../parse/options.js';
import { clusterfileOfFlags } from './clusterfile-from-flags.js';

export const run: CommandHandler = async (invocation) => {
  const { options, terminal } = invocation;
  const text = await clusterfileOfFlags(invocation, connectionOf(options).login);
  for (const warning of parseClusterfile(text, options.output ?? DEFAULT_FILE).warnings) terminal.warn(warning);
  if (options.output === undefined) {
    // It is the operator's own text, and must not be reworded on its way to a file.
    process.stdout.write(options.json ? `${JSON.stringify({ clusterfile: text })}\n` : text);
    return 'done';
  }
  if (existsSync(options.output)) {
    throw new OperatorError({
      code: 'file-exists',
      message: `${options.output} is there already.`,
      next: 'Name another file, or delete it.',
    });
  }
  await writeClusterfileText(options.output, text).catch(cannotWrite(options.output, '-o'));
  terminal.say(`Wrote ${options.output}.`);
  return 'done';
};
