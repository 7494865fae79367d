import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, OperatorError, type Problem } from '../../model/problem.js';

/** For the `catch` of a write to the file that `flag` names. */
export function cannotWrite(path: string, flag: string): (error: unknown) => never {
  return (error) => {
    const why = whyUnwritable(path) ?? messageOf(error);
    const problem: Problem = {
      code: 'cannot-write',
      message: `Could not write ${path}: ${why}`,
      next: `Name another place with ${flag}.`,
    };
    throw new OperatorError(problem, { cause: error });
  };
}

function whyUnwritable(path: string): string | undefined {
  if (!existsSync(dirname(path))) return `there is no folder ${dirname(path)}.`;
  return existsSync(path) && statSync(path).isDirectory() ? 'it is a folder.' : undefined;
}
