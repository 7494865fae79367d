import type { RegistryFacts, RegistryImages } from '../model/registry.js';
import type { Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';

const CHUNK_BYTES = 8 * 2 ** 20;
const COPY_MS = 3_600_000;
/** What one host lists is written on another, so nothing else passes. No part of the path starts with a dot. */
const LINK = /^((?:\w[\w.-]*\/)+link):(sha256:[\da-f]{64})$/gm;
const TAG = /^(.+)\/_manifests\/tags\/([^/]+)\//;

/** A file in a registry's storage that names a blob. */
interface Link {
  readonly path: string;
  readonly digest: string;
}

/** Parses the lines of `print_registry`. `all` gives the values of each line with a key. */
export function parseRegistry(all: (key: string) => string[]): RegistryFacts | undefined {
  const [state] = all('registry') as RegistryFacts['state'][];
  const images = all('registry-image').map((line) => line.split(' ', 2) as [string, string]);
  return state && { state, images: Object.fromEntries(images.sort()) };
}

/** The cluster's registry on one host. */
export class Registry {
  constructor(private readonly runner: Runner) {}

  async listImages(): Promise<RegistryImages> {
    const lines = (await this.run('Reading the registry', 'print_registry')).split('\n');
    const all = (key: string): string[] =>
      lines.filter((line) => line.startsWith(`${key} `)).map((line) => line.slice(key.length + 1));
    return parseRegistry(all)?.images ?? {};
  }

  /** Starts one that has been set up. Returns the address that its settings give it, if that is not its host's. */
  async start(): Promise<string | undefined> {
    return (await this.run('Starting the registry', 'restart_registry')).trim() || undefined;
  }

  /** Only the blobs that are missing here are sent. A tag comes last, so a copy that was cut short shows no image. */
  async copyFrom(
    source: Registry,
    images: readonly string[],
    onProgress: (doneBytes: number, totalBytes: number) => void,
  ): Promise<void> {
    const links = await source.listLinks(images);
    const sums = [...new Set(links.map(({ digest }) => digest.slice('sha256:'.length)))];
    const [theirs, ours] = await Promise.all([source.listBlobs(sums), this.listBlobs(sums)]);
    const missing = [...theirs].filter(([sum, bytes]) => ours.get(sum) !== bytes);
    const total = missing.reduce((all, [, bytes]) => all + bytes, 0);
    let done = 0;
    async function* read(sum: string, bytes: number): AsyncIterable<Uint8Array> {
      for (let index = 0; index * CHUNK_BYTES < bytes; index++) {
        const text = await source.run('Reading the registry', 'read_chunk', { sum, index, chunk_bytes: CHUNK_BYTES });
        const chunk = Buffer.from(text, 'base64');
        onProgress((done += chunk.length), total);
        yield chunk;
      }
    }
    for (const [sum, bytes] of missing) await this.run('Copying an image', 'receive_blob', { sum }, read(sum, bytes));

    const isTag = ({ path }: Link): boolean => path.endsWith('/current/link');
    const ordered = [...links.filter((link) => !isTag(link)), ...links.filter(isTag)];
    await this.run(
      'Copying an image',
      'receive_links',
      {},
      linesOf(ordered.map(({ path, digest }) => `${path} ${digest}`)),
    );
  }

  /** All the links of these images' repositories, but for those of other tags. */
  private async listLinks(images: readonly string[]): Promise<Link[]> {
    const repositories = new Set(images.map((name) => name.slice(0, name.lastIndexOf(':'))));
    const output = await this.run('Reading the registry', 'list_links', {}, linesOf([...repositories]));
    const wanted = new Set(images);
    return [...output.matchAll(LINK)].flatMap(([, path = '', digest = '']) => {
      const [, repository, tag] = TAG.exec(path) ?? [];
      return tag === undefined || wanted.has(`${repository}:${tag}`) ? { path, digest } : [];
    });
  }

  /** From the sum of each of these blobs that is here to its size. */
  private async listBlobs(sums: readonly string[]): Promise<Map<string, number>> {
    const output = await this.run('Reading the registry', 'list_blobs', {}, linesOf(sums));
    return new Map([...output.matchAll(/^([\da-f]{64}) (\d+)$/gm)].map(([, sum = '', bytes]) => [sum, Number(bytes)]));
  }

  private run(
    what: string,
    call: string,
    values: ScriptVariables = {},
    stdin?: string | AsyncIterable<Uint8Array>,
  ): Promise<string> {
    const text = script(['registry'], values, `find_registry || fail 'It has no rootfs image.'\n${call}`);
    return this.runner.run(what, text, stdin === undefined ? {} : { stdin, timeoutMs: COPY_MS });
  }
}

function linesOf(items: readonly string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
