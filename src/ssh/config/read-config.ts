import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { LineType, parse, type Directive, type Line } from 'ssh-config';
import { messageOf, OperatorError } from '../../model/problem.js';
import { matchesGlob } from './patterns.js';

/** One test of a Host or Match line. A Host line is the criterion `originalhost`. */
export interface Criterion {
  readonly name: string;
  readonly negated: boolean;
  readonly patterns: readonly string[];
}

/** One line, with the criteria of its section and of the sections that include its file. */
export interface Setting {
  readonly criteria: readonly Criterion[];
  /** In lower case. */
  readonly keyword: string;
  readonly values: readonly string[];
}

/** OpenSSH's own limit. */
const MAX_INCLUDE_DEPTH = 16;

/** The settings of ~/.ssh/config and all that it includes, in order. */
export function readConfig(home: string): Setting[] {
  const flatten = (lines: readonly Line[], criteria: readonly Criterion[], depth: number): Setting[] =>
    lines.flatMap((line) => {
      if (line.type !== LineType.DIRECTIVE) return [];
      if ('config' in line) return flatten([...line.config], [...criteria, ...criteriaOf(line)], depth);
      const keyword = line.param.toLowerCase();
      if (keyword !== 'include')
        return [{ criteria, keyword, values: keyword === 'proxycommand' ? [commandOf(line)] : wordsOf(line) }];
      return wordsOf(line)
        .flatMap((pattern) => expandGlob(resolve(home, '.ssh', expandTilde(pattern, home))))
        .flatMap((path) => {
          if (depth === MAX_INCLUDE_DEPTH) throw unreadable(path, 'it includes itself');
          return flatten(parseFile(path), criteria, depth + 1);
        });
    });
  return flatten(parseFile(join(home, '.ssh', 'config')), [], 0);
}

export function expandTilde(path: string, home: string): string {
  return path.replace(/^~(?=\/|$)/, () => home);
}

function parseFile(path: string): Line[] {
  try {
    return [...parse(readFileSync(path, 'utf8'))];
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EISDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw unreadable(path, error instanceof TypeError ? 'a keyword has no value' : messageOf(error));
  }
}

function unreadable(path: string, why: string): OperatorError {
  const next = 'Correct the file. OpenSSH names the line if you run: ssh -G localhost';
  return new OperatorError({ code: 'bad-ssh-config', message: `Cannot read ${path}: ${why}`, next });
}

function wordsOf({ value }: Directive): string[] {
  return typeof value === 'string' ? [value] : value.map(({ val }) => val);
}

function commandOf({ value }: Directive): string {
  if (typeof value === 'string') return value;
  const words = value.map(
    ({ val, separator, quoted }) => separator + (quoted ? `"${val.replaceAll('"', '\\"')}"` : val),
  );
  return words.join('').trim();
}

function criteriaOf(line: Directive): Criterion[] {
  const words = wordsOf(line);
  if (line.param.toLowerCase() === 'host') return [{ name: 'originalhost', negated: false, patterns: words }];
  const criteria: Criterion[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const name = word.toLowerCase().replace(/^!/, '');
    const patterns = ['all', 'canonical', 'final'].includes(name) ? [] : (words.shift() ?? '').split(',');
    criteria.push({ name, negated: word.startsWith('!'), patterns });
  }
  return criteria;
}

function expandGlob(pattern: string): string[] {
  const descend = (folder: string, part: string): string[] => {
    if (!/[*?]/.test(part)) return [join(folder, part)];
    const visible = namesIn(folder).filter((name) => part.startsWith('.') || !name.startsWith('.'));
    return visible.filter((name) => matchesGlob(part, name)).map((name) => join(folder, name));
  };
  return pattern.split('/').reduce((paths, part) => paths.flatMap((path) => descend(path, part)), ['/']);
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}
