import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Command, Option } from 'commander';
import { type Home, homeFrom, recordedClusters } from '../../state/folder.js';
import { STATE_FILE } from '../../state/store.js';

/** Prints what may follow these words, of which the last is being typed. If it prints nothing, the shell offers file names. */
export async function complete(program: Command, words: readonly string[]): Promise<void> {
  const typed = words.at(-1) ?? '';
  const before = words.slice(0, -1);
  const command = before.reduce(
    (parent, word) => parent.commands.find((each) => each.name() === word) ?? parent,
    program,
  );
  const candidates = typed.startsWith('-')
    ? command.options.flatMap(({ long, hidden }) => (long && !hidden ? [long] : []))
    : await valuesFor(command, before, homeFrom(process.env));
  const matching = candidates.filter((each) => each.startsWith(typed) && /^[\w.:-]+$/.test(each));
  process.stdout.write([...new Set(matching)].map((each) => `${each}\n`).join(''));
}

async function valuesFor(command: Command, before: readonly string[], home: Home): Promise<string[]> {
  const at = before.findLastIndex((word) => word.startsWith('-'));
  const last = command.options.find(({ short, long }) => at >= 0 && [short, long].includes(before[at]));
  const option: Option | undefined = last?.variadic || (last?.required && at === before.length - 1) ? last : undefined;
  const wanted = option ? option.flags : command.registeredArguments.map((each) => `<${each.name()}`).join();

  if (option?.argChoices) return option.argChoices;
  if (option?.long === '--cluster') return recordedClusters(home);
  if (wanted.includes('<shell')) return ['bash', 'zsh', 'fish'];
  if (!wanted.includes('<host')) return option ? [] : command.commands.map((each) => each.name());
  const named = before.find((_, index) => ['-c', '--cluster'].includes(before[index - 1] ?? ''));
  const clusters = (await recordedClusters(home)).filter((name) => (named ?? name) === name);
  return (await Promise.all(clusters.map((name) => recordedHosts(join(home.path, name, STATE_FILE))))).flat();
}

/** Names and addresses are not encrypted, so this needs no key. Errors are ignored, because Tab cannot show them. */
async function recordedHosts(path: string): Promise<string[]> {
  try {
    const { put } = JSON.parse(await readFile(path, 'utf8')) as { put: { name: string; address: string }[] };
    return put.flatMap(({ name, address }) => [name, address]);
  } catch {
    return [];
  }
}
