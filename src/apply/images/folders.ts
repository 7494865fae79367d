import type { ClusterRecord } from '../../model/record.js';

export type Named = Pick<ClusterRecord, 'name' | 'images'>;

/** Where sealos puts a cluster's images, and where their scripts expect to be. An import under a new name moves nothing. */
export function dataFolderOf({ name, images }: Named): string {
  return `/var/lib/sealos/data/${images?.sealos?.name ?? name}`;
}

export function rootfsFolderOf(cluster: Named): string {
  return `${dataFolderOf(cluster)}/rootfs`;
}
