import { isSameName, isSameRepositoryTag } from '../image/reference.js';
import { lvscareIn, mergedLabels } from '../image/render/commands.js';
import { imageEnv } from '../image/render/env.js';
import type { DesiredCluster } from '../model/desired.js';
import { type ImageInfo, knownImages } from '../model/image.js';
import { isLoggedIn, type Observed } from '../model/observed.js';
import type { ClusterRecord, InstalledImages } from '../model/record.js';
import type { InspectedImages } from '../plan/software/choose-images.js';
import type { LazyImageStore } from './images.js';

interface Known {
  readonly desired: DesiredCluster;
  readonly record: ClusterRecord;
  readonly observed: Observed;
}

/** Reads the metadata of references that are new to the cluster, and finds those that name an image it has. */
export async function inspectImages(
  references: readonly string[],
  { desired, record, observed }: Known,
  store: LazyImageStore,
): Promise<InspectedImages | undefined> {
  const architecture = references.length > 0 ? chooseArchitecture(desired, observed) : undefined;
  if (architecture === undefined) return undefined;
  const installed = record.identity && record.images;
  const known = installed ? knownImages(installed) : [];

  const respellings = new Map<string, string>();
  for (const reference of references) {
    const old = known.find((each) => isSameName(each, reference));
    if (old !== undefined) respellings.set(reference, old);
  }
  const isNew = (reference: string): boolean => !respellings.has(reference);
  const inspected = await store.inspect(references.filter(isNew), architecture);
  for (const old of inspected.length > 0 ? known : []) {
    const digest = installed?.digests?.[old] ?? (await store.inspectLocal(old, architecture))?.contentDigest;
    const same = inspected.filter((info) => (digest ? info.contentDigest === digest : resembles(info, old, record)));
    for (const { reference } of same) if (isNew(reference)) respellings.set(reference, old);
  }
  const images = inspected.filter(({ reference }) => isNew(reference));
  return { images, respellings, lvscare: lvscareOf(images, desired) };
}

/** That of the first master that has answered, or else of any host. */
function chooseArchitecture({ hosts }: DesiredCluster, observed: Observed): string | undefined {
  const masters = hosts.filter(({ role }) => role === 'master').map(({ address }) => observed.hosts.get(address));
  return [...masters, ...observed.hosts.values()].find(isLoggedIn)?.facts.architecture;
}

/** For an image that sealos or release 0.1.0 installed and that is not on this machine, so that its digest is unknown. */
function resembles(info: ImageInfo, old: string, { images }: ClusterRecord): boolean {
  const { reference, names = [], kubernetesVersion } = info;
  if (old === images?.rootfs?.reference) return kubernetesVersion === images.rootfs.version;
  return [reference, ...names].some((name) => isSameRepositoryTag(name, old));
}

function lvscareOf(
  images: readonly ImageInfo[],
  { env, commandEnv, controlPlaneEndpoint }: DesiredCluster,
): InstalledImages['lvscare'] {
  const system = images.filter(({ type }) => type !== 'application');
  const variables = imageEnv(system, { flags: commandEnv, host: env });
  return controlPlaneEndpoint === undefined ? lvscareIn(mergedLabels(system), variables) : undefined;
}
