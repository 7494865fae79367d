import { expandedLabel, mergedLabels } from '../../image/render/commands.js';
import { imageEnv } from '../../image/render/env.js';
import type { DesiredCluster } from '../../model/desired.js';
import { systemImages, type ImageChoice, type ImageInfo } from '../../model/image.js';
import { answered, type Live } from '../../model/live.js';
import type { InstalledImages } from '../../model/record.js';
import type { Request } from '../../model/request.js';
import type { Session } from '../session.js';

/** Asks a registry only about images that the cluster does not have yet, and only for a command that applies the file. */
export async function chooseImages(
  { desired, store, images: kit }: Session,
  live: Live,
  request: Request,
): Promise<ImageChoice | undefined> {
  const had = store.record.identity && store.record.images;
  const architecture = [...live.hosts.values()].find(answered)?.facts.architecture;
  if (request.only || !kit || architecture === undefined) return had && { current: had };
  if (!had && desired.images.length === 0) return undefined;

  const known = new Set(had ? [...systemImages(had), ...had.applications, ...(had.superseded ?? [])] : []);
  const fresh = await kit.inspect(
    desired.images.filter((reference) => !known.has(reference)),
    architecture,
  );
  const listed = (type: ImageInfo['type'], before: readonly string[] = []): string[] =>
    desired.images.filter(
      (reference) =>
        before.includes(reference) || fresh.some((info) => info.reference === reference && info.type === type),
    );

  const newest = fresh.findLast(({ type }) => type === 'rootfs');
  const rootfs = newest && { reference: newest.reference, version: newest.kubernetesVersion ?? '' };
  const current: InstalledImages = {
    ...had,
    rootfs: had?.rootfs ?? rootfs,
    patches: listed('patch', had?.patches),
    applications: listed('application', had?.applications),
    // Workers that already have another balancer keep it.
    lvscare: store.record.identity ? had?.lvscare : lvscareOf(fresh, desired),
  };
  return { current, next: had?.rootfs && rootfs };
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
