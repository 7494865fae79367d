import { expandedLabel, mergedLabels } from '../../image/render/commands.js';
import { imageEnv } from '../../image/render/env.js';
import type { DesiredCluster } from '../../model/desired.js';
import type { ImageInfo } from '../../model/image.js';
import { isLoggedIn, type Observed } from '../../model/observed.js';
import type { InstalledImages } from '../../model/record.js';
import type { InspectedImages } from '../../plan/software/choose-images.js';
import type { Session } from '../session.js';

/** Asks a registry, for the architecture of a host that has answered. */
export async function inspectImages(
  references: readonly string[],
  { desired, images: store }: Session,
  observed: Observed,
): Promise<InspectedImages | undefined> {
  const architecture = [...observed.hosts.values()].find(isLoggedIn)?.facts.architecture;
  if (references.length === 0 || architecture === undefined) return undefined;
  const images = await store.inspect(references, architecture);
  return { images, lvscare: lvscareOf(images, desired) };
}

function lvscareOf(
  images: readonly ImageInfo[],
  { env, commandEnv, controlPlaneEndpoint }: DesiredCluster,
): InstalledImages['lvscare'] {
  const system = images.filter(({ type }) => type !== 'application');
  const variables = imageEnv(system, { flags: commandEnv, host: env });
  const [image, vip] = (['image', 'vip'] as const).map((label) =>
    expandedLabel(mergedLabels(system), label, variables),
  );
  return image === undefined || controlPlaneEndpoint !== undefined ? undefined : { image, vip: vip ?? '10.103.97.2' };
}
