import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { buildProgram } from '../../src/cli/parse/program.js';
import { FIXTURES } from './release.js';

const commands = readFileSync(join(FIXTURES, 'commands.txt'), 'utf8')
  .trimEnd()
  .split(/\n(?! )/)
  .map((block) => block.split('\n').map((line) => line.trim()))
  .map(([usage, ...flags]) => ({ usage, flags }));

/** Each way to fill in the `<placeholder>` of a line, as words. */
function samplesFor(line: string): string[][] {
  const [, placeholder] = /<(.*)>/.exec(line) ?? [];
  if (placeholder === undefined) return [[]];
  if (placeholder.includes('|')) return placeholder.split('|').map((choice) => [choice]);
  if (placeholder.endsWith('...')) return [['a', 'b']];
  return [[{ duration: '90s', n: '7', port: '22' }[placeholder] ?? 'a=b']];
}

const spellingsOf = (flag: string): string[] => flag.match(/(?<=^|, )--?[\w-]+/g);

/** Parses as the real program does, and runs nothing. */
function parse(names: string[], words: string[]) {
  const program = buildProgram();
  const command = names.reduce((parent, name) => parent.commands.find((each) => each.name() === name), program);
  expect(command, names.join(' ')).toBeDefined();
  command.exitOverride().action(() => undefined);
  program.parse([...names, ...words], { from: 'user' });
  return command;
}

it.each(commands)('parses $usage with every flag that 0.1.0 gave it', ({ usage, flags }) => {
  const names = usage.split(' ').filter((word) => !word.startsWith('<'));
  const args = usage.split(' ').flatMap((word) => samplesFor(word)[0]);
  const mandatory = flags.filter((flag) => flag.endsWith('!'));
  const base = [...args, ...mandatory.flatMap((flag) => [spellingsOf(flag)[0], ...samplesFor(flag)[0]])];
  expect(parse(names, base).args).toEqual(args);

  for (const flag of flags) {
    const spellings = spellingsOf(flag);
    for (const words of spellings.flatMap((spelling) => samplesFor(flag).map((values) => [spelling, ...values]))) {
      const command = parse(names, [...base, ...words]);
      const option = command.options.find(({ long }) => long === spellings.at(-1));
      expect(command.getOptionValueSource(option.attributeName()), words.join(' ')).toBe('cli');
      expect(command.args, words.join(' ')).toEqual(args);
    }
  }
});
