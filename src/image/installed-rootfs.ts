import type { Variables } from '../model/image.js';
import type { SealosMount } from '../model/sealos.js';
import type { FileTree } from './file-tree.js';

/** What belongs to the registry's host alone, in the root file system that sealos puts on each host. */
export const REGISTRY_PATHS = ['registry', 'etc/registry_htpasswd'] as const;

/** Where sealos's own images render each variable that their hooks read too. */
const RENDERED: readonly (readonly [name: string, path: string, value: RegExp])[] = [
  ['registryDomain', 'etc/registry.yml', /^domain: *(.+)/m],
  ['registryPort', 'etc/registry.yml', /^port: *(.+)/m],
  ['registryUsername', 'etc/registry.yml', /^username: *(.+)/m],
  ['registryPassword', 'etc/registry.yml', /^password: *(.+)/m],
  ['registryData', 'etc/registry.yml', /^data: *(.+)/m],
  ['registryConfig', 'etc/registry.service', / (\/\S+)\/registry_config\.yml/],
  ['criData', 'etc/config.toml', /^root *= *(.+)/m],
  ['criData', 'etc/99-crio.conf', /^root *= *(.+)/m],
  ['criData', 'etc/daemon.json', /"data-root": *("[^"]+")/],
  ['BIN_DIR', 'etc/kubelet.service', /^ExecStart=(\/\S+)\/kubelet\b/m],
  ['sandboxImage', 'etc/config.toml', /sandbox_image *= *"[^/"]+\/([^"]+)/],
  ['sandboxImage', 'etc/99-crio.conf', /pause_image *= *"[^/"]+\/([^"]+)/],
  ['sandboxImage', 'etc/cri-docker.service', /--pod-infra-container-image[= ][^/\s]+\/(\S+)/],
  ['SEALOS_SYS_CRI_ENDPOINT', 'etc/image-cri-shim.yaml', /^cri: *(.+)/m],
  ['SEALOS_SYS_IMAGE_ENDPOINT', 'etc/image-cri-shim.yaml', /^shim: *(.+)/m],
];

/** Variables that describe the site, and so outlast the image that the cluster was created with. */
export function isSiteVariable(name: string): boolean {
  return /^(registry(Domain|Port|Username|Password|Data|Config)|criData|defaultVIP|BIN_DIR)$/.test(name);
}

/**
 * What a rootfs image said of itself, as far as its rendered files on a host show that. Labels are not among them, so
 * the hooks are taken to be called as in sealos's own images.
 */
export function describeInstalledRootfs(files: FileTree): Required<Pick<SealosMount, 'labels' | 'env'>> {
  const textOf = (path: string): string | undefined => {
    const content = files.find((file) => file.path === path)?.content;
    return Buffer.isBuffer(content) ? content.toString() : undefined;
  };
  const env: Variables = Object.fromEntries(
    RENDERED.flatMap(([name, path, pattern]) => {
      const value = pattern.exec(textOf(path) ?? '')?.[1]?.trim();
      return value === undefined ? [] : [[name, value.replace(/^(["'])(.*)\1$/, '$2')]];
    }),
  );
  const login = textOf('etc/99-crio.conf') === undefined ? '' : ' $registryUsername $registryPassword';
  const lvscare = textOf('images/shim/LvscareImageList')?.trim();
  const labels = {
    check: 'check.sh $registryData',
    'init-registry': 'init-registry.sh $registryData $registryConfig',
    'clean-registry': 'clean-registry.sh $registryData $registryConfig',
    ...(textOf('scripts/init-cri.sh') !== undefined && {
      init: `init-cri.sh $registryDomain $registryPort${login} && bash init.sh`,
      clean: 'clean.sh && bash clean-cri.sh $criData',
    }),
    ...(lvscare && { image: lvscare, vip: '$defaultVIP' }),
  };
  return { labels, env };
}
