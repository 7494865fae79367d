import { type Command, partsOf, type Text } from '../../src/model/advice.js';
import type { Blocked } from '../../src/model/step.js';

/** Commands that change nothing, or that the simulation does not have. */
const NOT_FOLLOWED = ['status', 'plan', 'import', 'logs', 'exec', 'history'];
const PLACEHOLDERS = /USER|HOST/;

/** These refusals advise no command, only a flag for the one that was refused. */
const FLAG_FOR_CODE: Record<string, (host: string) => string> = {
  'mass-removal': () => '--allow-mass-removal',
  'added-by-teammate': () => '--up-to-date',
  'cannot-stop': (host) => `--accept-new-host-key ${host}`,
};

export function commandsIn(text: Text): Command[] {
  return partsOf(text).filter((part) => typeof part !== 'string');
}

export function advises(text: Text, name: Command['name']) {
  return commandsIn(text).some((command) => command.name === name);
}

/** As it is typed after `muster`. */
export const lineOf = ({ name, args }: Command) => [name, ...args].join(' ');

/** The command lines that a refusal advises. `refused` is the line that it answers. */
export function nextLines({ code, host, next }: Blocked, refused: string): string[] {
  const flag = FLAG_FOR_CODE[code]?.(host);
  const base = refused.startsWith('etcd restore') ? refused : 'apply';
  const followed = commandsIn(next).filter(
    ({ name, args }) => !NOT_FOLLOWED.includes(name) && !args.some((arg) => PLACEHOLDERS.test(arg)),
  );
  return [...(flag ? [`${base} ${flag}`] : []), ...followed.map(lineOf)];
}
