import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parseClusterfile } from '../src/clusterfile/read/read.js';
import { PROBLEM_CODES } from '../src/model/problem-code.js';
import { checkCommandLines } from './cli/check-command-lines.js';
import { definedCommands } from './cli/defined-commands.js';

const root = join(import.meta.dirname, '..');
const manual = readdirSync(join(root, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const pages = ['README.md', 'CONTRIBUTING.md', ...manual];

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

const read = (page: string) => readFileSync(join(root, page), 'utf8');
const prose = (page: string) => read(page).replace(FENCE, '');
const findAll = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found]) => found);
const linksIn = (page: string) => findAll(prose(page).replace(/`[^`]*`/g, ''), /\]\(([^)]+)\)/g);

const codeBlocks = (...languages: string[]) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(FENCE)].flatMap(([, language, code]) =>
      languages.includes(language) ? { page, code } : [],
    ),
  );

/** As GitHub makes them from the headings. */
const anchorsIn = (page: string) =>
  findAll(prose(page), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function resolves(link: string, page: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path === '' ? page : join(dirname(page), path);
  return existsSync(join(root, target)) && (anchor === undefined || anchorsIn(target).includes(anchor));
}

describe.each(pages)('%s', (page) => {
  it('links to files and headings that exist', () => {
    expect(linksIn(page).filter((link) => !link.startsWith('https://') && !resolves(link, page))).toEqual([]);
  });

  it('names source paths that exist', () => {
    // A word in capitals, as in src/cli/commands/NAME.ts, stands for a file that the reader will add.
    const paths = findAll(read(page), /(?<![\w/.-])((?:src|test|tools|examples|docs)\/[\w./-]*[\w/])/g);
    expect(paths.filter((path) => !/[A-Z]{2}/.test(path) && !existsSync(join(root, path)))).toEqual([]);
  });
});

it('lists every page in the README', () => {
  expect(linksIn('README.md')).toEqual(expect.arrayContaining(manual));
});

it('explains each problem code once, and no other', () => {
  expect(findAll(read('docs/problems.md'), /^\| `([^`]+)` /gm).sort()).toEqual([...PROBLEM_CODES].sort());
});

it('has every command in commands.md', () => {
  const page = read('docs/commands.md');
  expect(definedCommands().filter((name) => !new RegExp(`\`${name}[\` ]`).test(page))).toEqual([]);
});

it('shows command lines that the program accepts', () => {
  const lines = codeBlocks('sh', 'console').flatMap(({ code }) => findAll(code, /^(?:\$ )?(muster [^#\n]+)/gm));
  checkCommandLines(lines.join('\n'));
});

it('shows Clusterfiles that are valid', () => {
  const clusterfiles = codeBlocks('yaml').filter(({ code }) => /^kind: Cluster$/m.test(code));
  expect(clusterfiles.map(({ page }) => page)).toContain('README.md');
  for (const { page, code } of clusterfiles) expect(parseClusterfile(code, page).warnings, page).toEqual([]);
});
