import { uninstallOf } from '../apply/images/host-images.js';
import { uninstallScript } from '../host/installer.js';
import type { DesiredCluster } from '../model/desired.js';
import type { Variables } from '../model/image.js';
import type { HostRecord, RecordFields } from '../model/record.js';

/** An image that sealos has run. */
export interface SealosMount {
  readonly type?: string;
  readonly imageName?: string;
  readonly env?: Variables;
  readonly labels?: Variables;
}

/** Records what sealos has installed, so that nothing runs again, and a host that leaves gets its clean hooks. */
export function withSealosImages(
  cluster: DesiredCluster,
  mounts: readonly SealosMount[],
  hosts: readonly HostRecord[],
  runningVersion: string,
): { fields: RecordFields; hosts: HostRecord[] } {
  const { rootfs, patches, applications } = sortImages(cluster.images, mounts);
  const reference = rootfs.at(-1);
  if (reference === undefined) return { fields: {}, hosts: [...hosts] };

  const images = [reference, ...patches];
  const system = mounts.filter(({ imageName = '' }) => images.includes(imageName));
  const merged = (field: 'labels' | 'env'): Variables =>
    Object.fromEntries(system.flatMap((mount) => Object.entries(mount[field] ?? {})));
  const labels = merged('labels');
  const env = { ...merged('env'), ...cluster.env };
  const registryHost = hosts.find(({ address }) => address === registryHostOf(cluster));

  const uninstallFor = (host: HostRecord): string | undefined => {
    if (system.length === 0) return undefined;
    const own = { ...env, ...cluster.hosts.find(({ address }) => address === host.address)?.env };
    const begun = host === registryHost ? ['registry', 'software'] : ['software'];
    return uninstallScript(uninstallOf(labels, own, { name: cluster.name }), begun);
  };
  const version = labels.version ?? runningVersion;
  const domain = env.registryDomain ?? 'sealos.hub';
  return {
    fields: {
      images: {
        rootfs: { reference, version },
        patches,
        applications,
        superseded: rootfs.slice(0, -1),
        sealos: { name: cluster.name, references: cluster.images },
      },
      registry: registryHost && { address: registryHost.address, domain, target: registryHost.nodeAddress },
    },
    hosts: hosts.map((host) => ({ ...host, images, uninstall: uninstallFor(host) })),
  };
}

function sortImages(
  images: readonly string[],
  mounts: readonly SealosMount[],
): Record<'rootfs' | 'patches' | 'applications', string[]> {
  // If sealos recorded no mount, the first image is the rootfs, and so is any other tag of its repository.
  const guess = (image: string): string => (repositoryOf(image) === repositoryOf(images[0]) ? 'rootfs' : 'application');
  const typeOf = (image: string): string => mounts.find(({ imageName }) => imageName === image)?.type || guess(image);
  const ofType = (type: string): string[] => images.filter((image) => typeOf(image) === type);
  return { rootfs: ofType('rootfs'), patches: ofType('patch'), applications: ofType('application') };
}

function repositoryOf(image = ''): string {
  return image.replace(/(:[^:/@]+)?(@.+)?$/, '');
}

function registryHostOf({ hosts }: DesiredCluster): string | undefined {
  return (hosts.find(({ roles }) => roles.includes('registry')) ?? hosts.find(({ role }) => role === 'master'))
    ?.address;
}
