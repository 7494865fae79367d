import { type Command, partsOf, type Text } from '../../src/model/advice.js';

/** Commands that change nothing, or that the simulation does not have. */
const NOT_FOLLOWED = ['status', 'plan', 'import'];

/** The commands that a text advises, as they are typed after `muster`. */
export function commandsIn(text: Text): string[] {
  return partsOf(text)
    .filter((part): part is Command => typeof part !== 'string')
    .map(({ name, args }) => [name, ...args].join(' '));
}

/** What a refusal says to type next. Some name only a flag, which is for the command that was `refused`. */
export function nextCommands(next: Text, refused: string): string[] {
  const base = refused.startsWith('etcd restore') ? refused : 'apply';
  return partsOf(next).flatMap((part) => {
    if (typeof part === 'string')
      return [...part.matchAll(/add (--[a-z-]+(?: [\d.]{7,})?)/g)].map(([, flag]) => `${base} ${flag}`);
    const hasPlaceholder = part.args.some((arg) => /USER|HOST/.test(arg));
    return NOT_FOLLOWED.includes(part.name) || hasPlaceholder ? [] : [[part.name, ...part.args].join(' ')];
  });
}
