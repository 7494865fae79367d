import { readFileSync } from 'node:fs';
import { digestOfFiles, readLocalFiles } from '../../addon/local-files.js';
import { parseKubernetesYaml } from '../../addon/yaml.js';
import type { Document } from '../../model/desired.js';
import { networkAddons } from '../../model/network.js';
import { messageOf, OperatorError } from '../../model/problem.js';
import { type AddonSettings, type AddonSource, NETWORK_NAMES, type NetworkSettings } from '../../model/settings.js';
import { isMapping } from '../../util/mapping.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { guessScalar } from '../yaml/read-scalar.js';
import { readShape } from '../yaml/read-shape.js';
import {
  anything,
  choice,
  format,
  list,
  located,
  type Located,
  type Read,
  record,
  type Shape,
  shorthand,
  text,
} from '../yaml/shape.js';
import { child, isBlank, type Tree } from '../yaml/tree.js';
import { duration } from './duration.js';
import { httpUrl, version } from './install.js';
import { resolvePath } from './login.js';

const strict = { unknownKeys: 'error' } as const;

function dnsLabel(longest: number): Shape<string> {
  return format(`at most ${longest} lower-case letters, digits and inner hyphens`, (written) =>
    written.length <= longest && /^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(written) ? written : undefined,
  );
}

const sha256 = format('a SHA-256 sum of 64 hex digits', (written) =>
  /^(?:sha256:)?([\da-f]{64})$/i.exec(written)?.[1]?.toLowerCase(),
);

export const networkShape = located(
  shorthand(
    'name',
    record(
      { name: choice([...NETWORK_NAMES, 'none'] as const), version, values: located(anything), timeout: duration },
      strict,
    ),
  ),
);

const addonShape = located(
  record(
    {
      // Helm's limit for the name of a release.
      name: dnsLabel(53),
      manifest: located(text),
      chart: located(text),
      sha256,
      repo: httpUrl,
      version: text,
      namespace: dnsLabel(63),
      values: located(anything),
      timeout: duration,
    },
    { ...strict, synonyms: { repository: 'repo', url: 'manifest', manifests: 'manifest' } },
  ),
);

export const addonsShape = list(addonShape);

type WrittenAddon = Read<typeof addonShape>;

export function readNetwork(network: Read<typeof networkShape>, report: Diagnostics): NetworkSettings | undefined {
  const { name, version, values, timeout } = network.value;
  if (name === undefined && !isWritten(network.tree, 'name') && network.tree.type === 'mapping')
    report.error(network, 'network needs a name, such as "name: flannel".');
  if (name === 'none' && (version ?? values ?? timeout))
    report.error(network, 'The network "none" takes no other key.');
  if (name === undefined || name === 'none') return undefined;
  return {
    name,
    ...(version && { version }),
    ...(values && { values: readValues(values, report) }),
    ...(timeout && { timeoutMs: timeout }),
  };
}

export function readAddons(
  addons: readonly WrittenAddon[],
  network: NetworkSettings | undefined,
  report: Diagnostics,
): AddonSettings[] {
  const reserved = network ? networkAddons(network, []).map(({ name }) => name) : [];
  const seen = new Set<string>();
  return addons.flatMap((written) => {
    const addon = readAddon(written, report);
    if (!addon) return [];
    if (reserved.includes(addon.name)) report.error(written, `The network already has an add-on named ${addon.name}.`);
    if (seen.has(addon.name)) report.error(written, `Two add-ons are named ${addon.name}.`);
    seen.add(addon.name);
    return addon;
  });
}

function readAddon(addon: WrittenAddon, report: Diagnostics): AddonSettings | undefined {
  const { name, manifest, chart, namespace = 'default', values, timeout } = addon.value;
  const has = (key: string): boolean => isWritten(addon.tree, key);
  if (!has('name')) return report.error(addon, 'An add-on needs a name.');
  const place = manifest ?? chart;
  if (!place || (manifest && chart)) return report.error(addon, 'An add-on needs either a manifest or a chart.');
  const chartKey = ['values', 'repo', 'version'].find(has);
  if (manifest && chartKey) return report.error(addon, `${chartKey} is for a chart, and this add-on is a manifest.`);

  const kind = manifest ? 'manifest' : 'chart';
  const source = readSource(addon, kind, place, report);
  if (name === undefined || !source) return undefined;
  return {
    name,
    kind,
    source,
    namespace,
    ...(values && { values: readValues(values, report) }),
    ...(timeout && { timeoutMs: timeout }),
  };
}

function readSource(
  addon: WrittenAddon,
  kind: AddonSettings['kind'],
  place: Located<string>,
  report: Diagnostics,
): AddonSource | undefined {
  const { sha256, repo, version } = addon.value;
  const has = (key: string): boolean => isWritten(addon.tree, key);
  const isUrl = /^\w+:\/\//.test(place.value);
  if (has('sha256') && !isUrl) return report.error(addon, `sha256 is for a ${kind} that is given by its URL.`);

  if (has('repo')) {
    if (!/^[\w.-]+$/.test(place.value)) return report.error(place, "With repo, chart is the chart's name alone.");
    if (!/^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$/.test(version ?? ''))
      return report.error(addon, 'A chart from a repo needs an exact version, such as "version: 1.2.3".');
    return repo && version ? { from: 'repo', repo: repo.replace(/\/$/, ''), chart: place.value, version } : undefined;
  }
  if (has('version')) return report.error(addon, 'version is for a chart from a repo. Add repo, or leave it out.');

  if (isUrl) {
    const url = readShape(httpUrl, place.tree, `The ${kind}'s URL`, report);
    if (url && !has('sha256')) report.error(place, 'A URL needs sha256, so that every run installs the same file.');
    return url && sha256 ? { from: 'url', url, sha256 } : undefined;
  }
  const path = resolvePath(place.value, report.file);
  try {
    return { from: 'path', path, sha256: digestOfFiles(readLocalFiles(kind, path)) };
  } catch (error) {
    return report.error(place, `The ${kind} ${path} cannot be used: ${messageOf(error)}`);
  }
}

/** A mapping, or the path of a file that has one. */
function readValues({ tree }: Located<unknown>, report: Diagnostics): Document | undefined {
  try {
    const path = tree.type === 'scalar' ? resolvePath(tree.text, report.file) : undefined;
    const [values, ...others] = path ? parseKubernetesYaml(readFileSync(path, 'utf8'), path) : [toValue(tree)];
    if (isMapping(values ?? {}) && others.length === 0) return (values ?? {}) as Document;
    return report.error(tree, 'values must be one mapping of "key: value" lines, or the path of a file that has one.');
  } catch (error) {
    // A missing file's message would quote the text, which may be a value that was meant as `key: value`.
    const why = error instanceof OperatorError ? error.message : 'no such file can be read.';
    return report.error(tree, `values must be a mapping, or the path of a YAML file: ${why}`);
  }
}

/** Unlike elsewhere in a Clusterfile, an empty text is kept, and so is a null, which removes a chart's default. */
function toValue(tree: Tree): unknown {
  switch (tree.type) {
    case 'empty':
      return null;
    case 'scalar':
      return guessScalar(tree);
    case 'list':
      return tree.items.map(toValue);
    case 'mapping':
      return Object.fromEntries(tree.entries.map(({ key, value }) => [key, toValue(value)]));
  }
}

/** A key whose value is wrong has been reported, and must not be reported again as missing. */
function isWritten(mapping: Tree, key: string): boolean {
  const value = child(mapping, key);
  return value !== undefined && !isBlank(value);
}
