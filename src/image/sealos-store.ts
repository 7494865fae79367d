import { createReadStream, createWriteStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { messageOf } from '../model/problem.js';
import type { Cache } from './cache.js';
import { CHUNK_BYTES, digestOf, digestOfFile, isDigest } from './digest.js';
import { imageError } from './errors.js';
import { fieldsOf, itemsOf, type JsonObject, parseJson, textOf, textsOf } from './json.js';
import { type Descriptor, plainManifest } from './manifest.js';
import { localNames } from './reference.js';
import type { ImageSource } from './source.js';

/** The folder of each storage driver that holds a layer's files. */
const LAYER_FOLDERS = { overlay: (id: string) => `overlay/${id}/diff`, vfs: (id: string) => `vfs/dir/${id}` };
type Driver = keyof typeof LAYER_FOLDERS;

interface StoredImage {
  readonly root: string;
  readonly driver: Driver;
  /** The hexadecimal digest of its config. */
  readonly id: string;
  readonly topLayer: string | undefined;
}

/** An image in the store that sealos shares with Podman and Buildah, on this machine. The store is only read. */
export class SealosStoreSource implements ImageSource {
  /** From the digest of each layer's tar to its ID in the store. */
  private readonly layerIds = new Map<string, string>();

  private constructor(
    private readonly reference: string,
    private readonly image: StoredImage,
    private readonly cache: Cache,
  ) {}

  /** A store that we may not read, such as root's, counts as empty. */
  static async find(reference: string, cache: Cache): Promise<SealosStoreSource | undefined> {
    const root = await findStoreRoot();
    for (const driver of Object.keys(LAYER_FOLDERS) as Driver[]) {
      const images = await readList(join(root, `${driver}-images/images.json`));
      const [found] = localNames(reference).flatMap((name) => images.filter((each) => namesOf(each).includes(name)));
      const id = textOf(found?.id);
      if (id) return new SealosStoreSource(reference, { root, driver, id, topLayer: textOf(found?.layer) }, cache);
    }
    return undefined;
  }

  /** The store keeps no compressed layer, so the image gets a manifest of plain ones. */
  async resolve(): Promise<string> {
    const { root, driver, id, topLayer } = this.image;
    const configFile = join(root, `${driver}-images`, id, `=${Buffer.from(`sha256:${id}`).toString('base64')}`);
    const config = await readFile(configFile).catch((error: unknown) => this.damaged(messageOf(error)));
    if (digestOf(config) !== `sha256:${id}`) this.damaged('its config has changed');

    const stored = await readList(join(root, `${driver}-layers/layers.json`));
    const layers: Pick<Descriptor, 'digest' | 'size'>[] = [];
    for (let layerId = topLayer; layerId !== undefined;) {
      const layer = stored.find((each) => each.id === layerId);
      const digest = layer?.['diff-digest'];
      if (!isDigest(digest) || layers.length > stored.length) this.damaged('a layer is missing');
      this.layerIds.set(digest, layerId);
      layers.unshift({ digest, size: Number(layer?.['diff-size'] ?? 0) });
      layerId = textOf(layer?.parent);
    }
    const digest = await this.cache.writeBlob(config);
    return this.cache.writeBlob(plainManifest({ digest, size: config.length }, layers));
  }

  async fetchManifest(): Promise<void> {
    await this.resolve();
  }

  fetchBlob({ digest }: Descriptor, onBytes: (bytes: number) => void = () => {}): Promise<void> {
    return this.cache.withScratch(async (folder) => {
      const draft = join(folder, 'layer');
      const file = createWriteStream(draft);
      file.on('drain', () => onBytes(file.bytesWritten));
      await pipeline(this.tarOf(this.layerIds.get(digest) ?? ''), file);
      if ((await digestOfFile(draft)) !== digest) this.damaged('a file in it has changed');
      await this.cache.publish(draft, this.cache.blobPath(digest));
    });
  }

  /** Beside a layer's files, the store has a list of the tar's other bytes, and of where each file goes between them. */
  private async *tarOf(layerId: string): AsyncGenerator<Buffer> {
    const { root, driver } = this.image;
    try {
      const list = await promisify(gunzip)(await readFile(join(root, `${driver}-layers/${layerId}.tar-split.gz`)));
      for (const line of list.toString().split('\n').filter(Boolean)) {
        const { type, payload, name, name_raw: rawName, size } = fieldsOf(parseJson(line));
        if (type === 2) yield Buffer.from(textOf(payload) ?? '', 'base64');
        if (type !== 1 || !size) continue;
        const folder = Buffer.from(`${join(root, LAYER_FOLDERS[driver](layerId))}/`);
        const path = typeof name === 'string' ? Buffer.from(name) : Buffer.from(textOf(rawName) ?? '', 'base64');
        yield* createReadStream(Buffer.concat([folder, path]), { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>;
      }
    } catch (error) {
      this.damaged(messageOf(error));
    }
  }

  private damaged(why: string): never {
    throw imageError(
      'image-store',
      `Cannot read ${this.reference} from sealos's store in ${this.image.root}: ${why}.`,
      'Give --pull to get it from its registry, or load an archive of it with: muster load -i FILE',
    );
  }
}

function namesOf({ names, digest, digests }: JsonObject): string[] {
  const withDigests = (name: string): string[] =>
    [digest, ...textsOf(digests)].filter(isDigest).map((each) => `${name.replace(/(:[^:/@]+)?(@.+)?$/, '')}@${each}`);
  return textsOf(names).flatMap((name) => [name, ...withDigests(name)]);
}

async function findStoreRoot(): Promise<string> {
  const { CONTAINERS_STORAGE_CONF, XDG_CONFIG_HOME, XDG_DATA_HOME } = process.env;
  const [settings, standard] =
    process.getuid?.() === 0
      ? ['/etc', '/var/lib']
      : [XDG_CONFIG_HOME || join(homedir(), '.config'), XDG_DATA_HOME || join(homedir(), '.local/share')];
  const text = await readOrEmpty(CONTAINERS_STORAGE_CONF || join(settings, 'containers/storage.conf'));
  const named = /^\s*graphroot\s*=\s*["'](.+?)["']/m.exec(text)?.[1];
  return named?.replace(/^\$HOME\b/, homedir()) ?? join(standard, 'containers/storage');
}

async function readList(path: string): Promise<JsonObject[]> {
  return itemsOf(parseJson(await readOrEmpty(path))).map(fieldsOf);
}

function readOrEmpty(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}
