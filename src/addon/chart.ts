import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Addon, KubeObject } from '../model/addon.js';
import type { RemoteFile } from '../model/release.js';
import type { Settings } from '../model/settings.js';
import { hideValues } from '../util/hide-values.js';
import type { LocalFiles } from './local-files.js';
import { parseObjects } from './manifest.js';
import { type Fetch, readSource } from './source.js';
import { invalidAddon } from './yaml.js';

export const DEFAULT_HELM_VERSION = '4.2.0';

const TAR_BLOCK = 512;

export function helmVersion({ install }: Settings): string {
  return install?.versions?.helm ?? DEFAULT_HELM_VERSION;
}

/** `platform` is as Helm names it: `linux-amd64`, `darwin-arm64`. */
export function helmFile(version: string, platform: string): RemoteFile {
  const url = `https://get.helm.sh/helm-v${version}-${platform}.tar.gz`;
  return { url, sumUrl: `${url}.sha256sum` };
}

/** The program itself. It is unpacked here, because a host may have no tar. */
export async function readHelm(version: string, platform: string, fetch: Fetch): Promise<Buffer> {
  const { list } = await import('tar');
  const remote = helmFile(version, platform);
  const chunks: Buffer[] = [];
  const { path: file } = await fetch(remote);
  await list({ file, onReadEntry: (entry) => entry.on('data', (chunk) => chunks.push(chunk)) }, [`${platform}/helm`]);
  if (chunks.length === 0) throw invalidAddon(`${remote.url} has no ${platform}/helm.`, 'Check the mirror.');
  return Buffer.concat(chunks);
}

/** The chart as a .tgz file. */
export async function readChart(addon: Addon, fetch: Fetch): Promise<Buffer> {
  const files = await readSource(addon, fetch);
  return files.get('') ?? pack(files);
}

/** A chart's objects, with its CRDs and hooks, as `helm template` on this machine makes them. It contacts no cluster. */
export async function renderChart(
  addon: Addon,
  fetch: Fetch,
  versions: { readonly helm: string; readonly kubernetes: string },
): Promise<KubeObject[]> {
  const { execa } = await import('execa');
  const { name, namespace, values = {} } = addon;
  const platform = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const folder = await mkdtemp(join(tmpdir(), 'muster-helm-'));
  try {
    const [helm, chart] = [join(folder, 'helm'), join(folder, 'chart.tgz')];
    await writeFile(helm, await readHelm(versions.helm, platform, fetch), { mode: 0o700 });
    await writeFile(chart, await readChart(addon, fetch));
    const flags = ['--namespace', namespace, '--kube-version', versions.kubernetes, '--include-crds', '--skip-tests'];
    const { failed, stdout, stderr, shortMessage } = await execa(
      helm,
      ['template', name, chart, ...flags, '--values', '-'],
      {
        input: JSON.stringify(values),
        env: { HOME: folder },
        extendEnv: false,
        reject: false,
      },
    );
    if (!failed) return parseObjects(stdout, `the chart of ${name}`);
    throw invalidAddon(`Helm cannot render ${name}: ${hideValues(stderr || (shortMessage ?? ''), values)}`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Helm ignores the name of the archive's top folder. */
async function pack(files: LocalFiles): Promise<Buffer> {
  const { Header, Pax } = await import('tar');
  const blocks = [...files].flatMap(([name, content]) => {
    const path = `chart/${name}`;
    const header = Buffer.alloc(TAR_BLOCK);
    const needsPax = new Header({ path, type: 'File', mode: 0o644, size: content.length }).encode(header);
    const padding = Buffer.alloc(-content.length & (TAR_BLOCK - 1));
    return [...(needsPax ? [new Pax({ path }).encode()] : []), header, content, padding];
  });
  return gzipSync(Buffer.concat([...blocks, Buffer.alloc(2 * TAR_BLOCK)]));
}
