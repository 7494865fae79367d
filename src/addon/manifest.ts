import { posix } from 'node:path';
import { type Addon, describeObject, describeSource, keyOf, type KubeObject, refOf } from '../model/addon.js';
import { sortBy } from '../util/group.js';
import { isMapping } from '../util/mapping.js';
import { configureFlannel } from './flannel.js';
import { type Fetch, readSource } from './source.js';
import { invalidAddon, parseKubernetesYaml } from './yaml.js';

/** Other objects can be created only once these are. */
const FIRST_KINDS = ['Namespace', 'CustomResourceDefinition'];

/** A manifest's objects, in the order in which they are applied. */
export async function renderManifest(addon: Addon, fetch: Fetch): Promise<KubeObject[]> {
  const source = describeSource(addon.source);
  const files = [...(await readSource(addon, fetch))];
  const objects = files.flatMap(([path, content]) =>
    parseObjects(String(content), path ? posix.join(source, path) : source),
  );
  // A file that was cut short must not be taken for a wish to delete everything.
  if (objects.length === 0)
    throw invalidAddon(`${source} has no objects.`, 'To uninstall an add-on, take it out of addons.');

  const keys = new Set<string>();
  for (const ref of objects.map((object) => refOf(object, addon.namespace))) {
    if (keys.has(keyOf(ref)))
      throw invalidAddon(`${source} has ${describeObject({ ...ref, namespace: undefined })} twice.`);
    keys.add(keyOf(ref));
  }
  const configured = addon.network?.name === 'flannel' ? configureFlannel(objects, addon) : objects;
  return sortBy(configured, ({ kind }) =>
    FIRST_KINDS.includes(kind) ? FIRST_KINDS.indexOf(kind) : FIRST_KINDS.length,
  );
}

/** Throws for the first one that cannot be rendered. It downloads nothing. */
export async function checkLocalManifests(addons: readonly Addon[]): Promise<void> {
  const noDownloads: Fetch = ({ url }) => Promise.reject(new Error(`${url} is not a local file.`));
  for (const addon of addons)
    if (addon.kind === 'manifest' && addon.source.from === 'path') await renderManifest(addon, noDownloads);
}

/** `name` stands for the text in an error. */
export function parseObjects(text: string, name: string): KubeObject[] {
  return parseKubernetesYaml(text, name)
    .flatMap(itemsOf)
    .map((value, index) => {
      const flaw = findFlaw(value);
      if (flaw) throw invalidAddon(`Object number ${index + 1} of ${name} ${flaw}.`);
      return value as KubeObject;
    });
}

function itemsOf(value: unknown): unknown[] {
  const isList = isMapping(value) && /List$/.test(String(value.kind)) && Array.isArray(value.items);
  return isList ? (value.items as unknown[]).flatMap(itemsOf) : [value];
}

function findFlaw(value: unknown): string | undefined {
  if (!isMapping(value)) return 'is not a mapping';
  const { apiVersion, kind } = value;
  const { name, namespace } = isMapping(value.metadata) ? value.metadata : ({} as Record<string, unknown>);
  if (typeof apiVersion !== 'string' || !/^([a-z\d][a-z\d.-]*\/)?[a-z\d]+$/.test(apiVersion))
    return 'needs an apiVersion, such as apps/v1';
  if (typeof kind !== 'string' || kind === '') return 'needs a kind';
  if (typeof name !== 'string' || /^\.{0,2}$|[/%]/.test(name)) return 'needs a valid metadata.name';
  const isNamespaceValid = typeof (namespace ?? '') === 'string' && /^[a-z\d-]*$/.test((namespace ?? '') as string);
  return isNamespaceValid ? undefined : 'has an invalid metadata.namespace';
}
