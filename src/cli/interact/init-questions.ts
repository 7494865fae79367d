import { parseHostList } from '../../clusterfile/host-list.js';
import { DEFAULT_USER } from '../../model/login.js';
import { OperatorError } from '../../model/problem.js';
import { askUnlessCancelled } from '../../ui/prompt.js';
import type { Terminal } from '../../ui/terminal.js';
import type { InitOptions } from '../commands/init.js';
import { DEFAULT_NAME } from '../handlers/clusterfile-from-flags.js';

interface Question {
  readonly text: string;
  readonly isDue: (options: InitOptions) => boolean;
  readonly read: (answer: string) => InitOptions;
  /** Where there is no default, this is the error without a terminal. */
  readonly missing?: { readonly message: string; readonly next: string };
}

const QUESTIONS: readonly Question[] = [
  {
    text: 'Use one master or three. Give addresses, or a range such as 192.0.2.11-192.0.2.13.\nMasters:',
    isDue: ({ masters = [] }) => masters.length === 0,
    read: (answer) => ({ masters: splitList(answer) }),
    missing: {
      message: 'No master is named.',
      next: 'Give --masters ADDRESSES, and --nodes ADDRESSES for any workers. Several masters also need --api-vip.',
    },
  },
  {
    text: 'Workers (Enter for none):',
    isDue: ({ nodes }) => nodes === undefined,
    read: (answer) => ({ nodes: splitList(answer) }),
  },
  {
    text: 'The masters can share one address for kubectl, except on most clouds.\nA free address on their subnet (Enter for none):',
    isDue: (options) => options.apiVip === undefined && countMasters(options) > 1,
    read: (answer) => ({ apiVip: answer || 'none' }),
    missing: {
      message: 'Several masters can share one address for kubectl, and none is named.',
      next: "Give --api-vip ADDRESS, a free one on the masters' subnet, or --api-vip none.",
    },
  },
  {
    text: `SSH user, root or one with sudo [${DEFAULT_USER}]:`,
    isDue: ({ user }) => user === undefined,
    read: (answer) => ({ user: answer || DEFAULT_USER }),
  },
  {
    text: `Name of the cluster [${DEFAULT_NAME}]:`,
    isDue: ({ cluster }) => cluster === undefined,
    read: (answer) => ({ cluster: answer || DEFAULT_NAME }),
  },
];

/**
 * Asks for what the flags leave out, and again after an answer that `check` refuses. Where the flags name the masters,
 * it asks only for what has no default. Returns undefined if the operator cancels.
 */
export async function completeOptions(
  given: InitOptions,
  terminal: Terminal,
  check: (options: InitOptions) => void,
): Promise<InitOptions | undefined> {
  const asksAll = countMasters(given) === 0;
  let options: InitOptions | undefined = given;
  for (const question of QUESTIONS) {
    if (!options || !question.isDue(options) || !(asksAll || question.missing)) continue;
    if (terminal.canPrompt) options = await askUntilValid(question, options, terminal, check);
    else if (question.missing) throw new OperatorError({ code: 'bad-input', ...question.missing });
  }
  return options;
}

export function countMasters({ masters = [] }: InitOptions): number {
  return parseHostList(masters.join(',')).length;
}

async function askUntilValid(
  question: Question,
  options: InitOptions,
  terminal: Terminal,
  check: (options: InitOptions) => void,
): Promise<InitOptions | undefined> {
  for (;;) {
    const answer = await askUnlessCancelled(terminal, question.text);
    if (answer === undefined) return undefined;
    const answered = { ...options, ...question.read(answer) };
    if (question.isDue(answered)) continue;
    try {
      check(answered);
      return answered;
    } catch (error) {
      if (!(error instanceof OperatorError)) throw error;
      terminal.warn(error.message);
    }
  }
}

function splitList(answer: string): string[] {
  return answer.split(/[\s,]+/).filter(Boolean);
}
