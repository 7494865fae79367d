import type { DesiredCluster } from '../../model/desired.js';
import type { ClusterRecord, InstalledImages, RecordChange } from '../../model/record.js';

/** From a reference in the Clusterfile to the one under which the cluster has that same image. */
export type Respellings = ReadonlyMap<string, string>;

/** Records images under the references that the Clusterfile now has for them. One that it lists twice keeps its own. */
export function respell(record: ClusterRecord, desired: DesiredCluster, respellings: Respellings): RecordChange {
  const fresh = new Map(
    [...respellings].filter(([, old]) => !desired.images.includes(old)).map(([reference, old]) => [old, reference]),
  );
  const { images, sealosMounts } = record;
  if (fresh.size === 0 || !images) return {};

  const rename = (reference: string): string => fresh.get(reference) ?? reference;
  const { rootfs, patches, applications, superseded, digests, sealos } = images;
  const renamed: InstalledImages = {
    ...images,
    rootfs: rootfs && { ...rootfs, reference: rename(rootfs.reference) },
    patches: patches.map(rename),
    applications: applications.map(rename),
    superseded: superseded?.map(rename),
    digests: digests && Object.fromEntries(Object.entries(digests).map(([key, digest]) => [rename(key), digest])),
    sealos: sealos && { ...sealos, references: sealos.references.map(rename) },
  };
  return {
    fields: {
      images: renamed,
      sealosMounts: sealosMounts?.map((mount) => ({ ...mount, imageName: rename(mount.imageName) })),
    },
    put: [...record.hosts.values()].flatMap((host) =>
      host.images ? { ...host, images: host.images.map(rename) } : [],
    ),
  };
}
