import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { AddonSettings } from '../model/settings.js';

/** From each file's path inside a folder to its content. A lone file has the empty path. */
export type LocalFiles = ReadonlyMap<string, Buffer>;

type Filter = (path: string, isFolder: boolean) => boolean;

const MAX_BYTES = 64 * 2 ** 20;

/** The files that make up a manifest or a chart on this machine, in the order of their paths. */
export function readLocalFiles(kind: AddonSettings['kind'], path: string): LocalFiles {
  if (!existsSync(path)) throw new Error('it does not exist.');
  const isFolder = statSync(path).isDirectory();
  const names = isFolder ? (kind === 'chart' ? listChart : listManifests)(path) : [''];
  const stats = names.map((name) => statSync(join(path, name)));
  if (!stats.every((each) => each.isFile())) throw new Error('only files and folders can be read.');
  if (stats.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) throw new Error('it is larger than 64 MiB.');

  const files = new Map(names.map((name) => [name, readFileSync(join(path, name))]));
  if (kind === 'chart' && !isFolder && files.get('')?.toString('hex', 0, 2) !== '1f8b')
    throw new Error('it is neither a folder nor a .tgz file.');
  return files;
}

/** Covers no time, owner or place, so that it is the same in every teammate's checkout. */
export function digestOfFiles(files: LocalFiles): string {
  const hash = createHash('sha256');
  for (const [name, content] of files) hash.update(`${name}\0${content.length}\0`).update(content);
  return hash.digest('hex');
}

function listManifests(folder: string): string[] {
  const names = walk(folder, (path, isFolder) => !/(^|\/)\./.test(path) && (isFolder || /\.(ya?ml|json)$/.test(path)));
  if (names.length === 0) throw new Error('it has no .yaml, .yml or .json file.');
  if (names.includes('Chart.yaml')) throw new Error('it has a Chart.yaml. Name it with "chart".');
  if (names.some((name) => /^kustomization\.ya?ml$/.test(posix.basename(name))))
    throw new Error('muster does not run kustomize. Name a file with the output of "kubectl kustomize".');
  return names;
}

function listChart(folder: string): string[] {
  if (!existsSync(join(folder, 'Chart.yaml'))) throw new Error('it has no Chart.yaml.');
  const ignoreFile = join(folder, '.helmignore');
  const written = existsSync(ignoreFile) ? readFileSync(ignoreFile, 'utf8').split('\n') : [];
  const rules = ['.git/', 'templates/.?*', ...written.map((line) => line.trim())]
    .filter((line) => line !== '' && !line.startsWith('#'))
    .map(ignoreRule);
  return walk(folder, (path, isFolder) => !rules.some((ignores) => ignores(path, isFolder)));
}

/** One line of .helmignore, which Helm reads only when it is given a folder, and muster sends it an archive. */
function ignoreRule(line: string): Filter {
  if (line.startsWith('!') || line.includes('**'))
    throw new Error('its .helmignore uses "!" or "**". Name the output of "helm package".');
  const glob = line.replace(/\/$/, '');
  const source = glob.replace(/^\//, '').replace(/\[[^\]]+\]|\W/g, (part) => {
    if (part.length > 1) return part;
    return { '*': '[^/]*', '?': '[^/]' }[part] ?? `\\${part}`;
  });
  const pattern = new RegExp(`^${source}$`);
  return (path, isFolder) =>
    (isFolder || !line.endsWith('/')) && pattern.test(glob.includes('/') ? path : posix.basename(path));
}

function walk(root: string, keeps: Filter, folder = ''): string[] {
  return readdirSync(join(root, folder))
    .sort()
    .flatMap((name) => {
      const path = posix.join(folder, name);
      const isFolder = statSync(join(root, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
      if (!keeps(path, isFolder)) return [];
      return isFolder ? walk(root, keeps, path) : [path];
    });
}
