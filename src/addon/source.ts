import { readFile } from 'node:fs/promises';
import { parseDocument } from 'yaml';
import * as z from 'zod';
import type { LocalFile } from '../download/local-file.js';
import type { Addon } from '../model/addon.js';
import { messageOf } from '../model/problem.js';
import type { RemoteFile } from '../model/release.js';
import type { AddonSource } from '../model/settings.js';
import { formatList } from '../util/words.js';
import { digestOfFiles, type LocalFiles, readLocalFiles } from './local-files.js';
import { invalidAddon } from './yaml.js';

/** Brings a file to this machine, as `Downloads.fetch` does. */
export type Fetch = (remote: RemoteFile) => Promise<LocalFile>;

type RepoSource = Extract<AddonSource, { from: 'repo' }>;

const chartIndex = z.object({ entries: z.record(z.string(), z.unknown()) });
const chartVersions = z.array(
  z.object({ version: z.string(), digest: z.string().optional(), urls: z.array(z.string()).default([]) }),
);

/** The files that an add-on needs from elsewhere, besides Helm itself. To find a repo's chart, it fetches the index. */
export async function remoteFilesOf({ source }: Addon, fetch: Fetch): Promise<RemoteFile[]> {
  switch (source.from) {
    case 'path':
      return [];
    case 'url':
      return [{ url: source.url, sha256: source.sha256 }];
    case 'repo': {
      const index = { url: `${source.repo}/index.yaml` };
      return [index, findChart(source, await readFile((await fetch(index)).path, 'utf8'))];
    }
  }
}

/** The content of the manifest or chart. A local one must still be what the plan was made from. */
export async function readSource(addon: Addon, fetch: Fetch): Promise<LocalFiles> {
  const { source } = addon;
  if (source.from === 'path') return readUnchanged(addon, source);
  const remote = (await remoteFilesOf(addon, fetch)).at(-1) as RemoteFile;
  return new Map([['', await readFile((await fetch(remote)).path)]]);
}

function readUnchanged({ kind }: Addon, { path, sha256 }: Extract<AddonSource, { from: 'path' }>): LocalFiles {
  let files;
  try {
    files = readLocalFiles(kind, path);
  } catch (error) {
    throw invalidAddon(`The ${kind} ${path} cannot be used: ${messageOf(error)}`);
  }
  if (digestOfFiles(files) === sha256) return files;
  throw invalidAddon(`${path} has changed since the plan was made.`, 'Run the same command again, for a new plan.');
}

function findChart({ repo, chart, version }: RepoSource, indexText: string): RemoteFile {
  const document = parseDocument(indexText, { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
  const index = chartIndex.safeParse(document.errors.length === 0 && document.toJS({ maxAliasCount: -1 }));
  if (!index.success) throw invalidAddon(`${repo}/index.yaml is not the index of a chart repository.`, 'Check repo.');
  const versions = chartVersions.safeParse(index.data.entries[chart]).data;
  if (!versions) {
    const others = formatList(Object.keys(index.data.entries)) || 'none';
    throw invalidAddon(`${repo} has no chart named ${chart}. It has ${others}.`, 'Check repo and chart.');
  }

  const plain = (text: string): string => text.replace(/^v/, '');
  const { urls: [link] = [], digest = '' } = versions.find((each) => plain(each.version) === plain(version)) ?? {};
  if (link === undefined) {
    const others = formatList(versions.map((each) => each.version));
    throw invalidAddon(`${repo} has no version ${version} of ${chart}. It has ${others}.`, 'Check version.');
  }
  const url = new URL(link, `${repo}/`).href;
  if (!/^https?:/.test(url))
    throw invalidAddon(
      `${chart} is kept at ${url}, which muster cannot download.`,
      'Get it with "helm pull", and name the file.',
    );
  return { url, sha256: /^(?:sha256:)?([\da-f]{64})$/.exec(digest)?.[1] };
}
