import { type ImageChoice, type ImageInfo, knownImages } from '../../model/image.js';
import type { InstalledImages } from '../../model/record.js';
import { IMAGE_SHIM_SOCKET } from '../../model/sealos.js';
import type { PlanInput } from '../plan-input.js';
import type { Respellings } from './respell.js';

type Known = Pick<PlanInput, 'desired' | 'record' | 'request'>;

/** What has been found out about the references that are new to the cluster. */
export interface InspectedImages {
  /** Without those in `respellings`. */
  readonly images: readonly ImageInfo[];
  readonly respellings?: Respellings;
  readonly lvscare: InstalledImages['lvscare'];
}

/** Only a command that applies the file looks at new images. */
export function newImages({ desired, record, request }: Known): string[] {
  const had = record.identity && record.images;
  const known = new Set(had ? knownImages(had) : []);
  return request.kind !== 'clusterfile' ? [] : desired.images.filter((reference) => !known.has(reference));
}

/** The cluster keeps its rootfs image. The last new one in the file is the `next`, which an upgrade puts in its place. */
export function chooseImages(
  { desired, record, request }: Known,
  inspected?: InspectedImages,
): ImageChoice | undefined {
  const had = record.identity && record.images;
  if (request.kind !== 'clusterfile' || (!had && !inspected)) return had && { current: had };
  const fresh = inspected?.images ?? [];
  const listed = (type: ImageInfo['type'], before: readonly string[] = []): string[] =>
    desired.images.filter(
      (reference) =>
        before.includes(reference) || fresh.some((info) => info.reference === reference && info.type === type),
    );

  const newest = fresh.findLast(({ type }) => type === 'rootfs');
  const rootfs = newest && { reference: newest.reference, version: newest.kubernetesVersion ?? '' };
  const digests = Object.fromEntries(fresh.map(({ reference, contentDigest }) => [reference, contentDigest]));
  const current: InstalledImages = {
    ...had,
    ...(fresh.length > 0 && { digests: { ...had?.digests, ...digests } }),
    rootfs: had?.rootfs ?? rootfs,
    patches: listed('patch', had?.patches),
    applications: listed('application', had?.applications),
    // Workers that already have another balancer keep it.
    lvscare: record.identity ? had?.lvscare : inspected?.lvscare,
  };
  const usesShim = !had?.rootfs && newest?.env.SEALOS_SYS_IMAGE_ENDPOINT?.endsWith(IMAGE_SHIM_SOCKET);
  return { current, next: had?.rootfs && rootfs, ...(usesShim && { usesShim }) };
}
