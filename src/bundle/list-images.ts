import { chmod, copyFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Downloads } from '../download/downloads.js';
import { initConfig } from '../host/kubeadm/config.js';
import { fullImageName } from '../image/reference.js';
import { apiEndpointOf } from '../model/api-endpoint.js';
import type { BundledImage } from '../model/bundle.js';
import type { DesiredCluster } from '../model/desired.js';
import { ENDPOINT_NAME } from '../model/kubeadm.js';
import { OperatorError } from '../model/problem.js';
import { type Architecture, releaseFile } from '../model/release.js';
import type { InstallSettings } from '../model/settings.js';

type WantedImage = Pick<BundledImage, 'name' | 'mastersOnly'>;

const NODE_ARCHITECTURES: Readonly<Record<string, Architecture>> = { x64: 'amd64', arm64: 'arm64' };
const CONTROL_PLANE_IMAGE = /\/(etcd|kube-(apiserver|controller-manager|scheduler))[:@]/;

/** The container images that the cluster of this Clusterfile runs, and the `extra` ones. */
export async function listImages(
  desired: DesiredCluster,
  install: InstallSettings,
  downloads: Downloads,
  extra: readonly string[],
): Promise<WantedImage[]> {
  const own = (await kubeadmImages(desired, install, downloads)).map(fullImageName);
  const endpoint = apiEndpointOf(desired, {});
  const others = [...(endpoint.kind === 'external' ? [] : [endpoint.image]), ...extra].map(fullImageName);
  return [...new Set([...own, ...others])].map((name) =>
    CONTROL_PLANE_IMAGE.test(name) && !others.includes(name) ? { name, mastersOnly: true } : { name },
  );
}

/** Only kubeadm knows which etcd, CoreDNS and pause images go with its version, so it is run here. */
async function kubeadmImages(
  desired: DesiredCluster,
  install: InstallSettings,
  downloads: Downloads,
): Promise<string[]> {
  const version = install.kubernetes;
  const kubeadm = await downloads.fetch(releaseFile({ name: 'kubeadm', version: version.slice(1) }, ownArchitecture()));
  // These only make the configuration valid. Nothing is contacted.
  const node = { name: 'bundle', address: '192.0.2.1', apiPort: 6443, criSocket: '/run/none', kubeadmVersion: version };
  const config = initConfig(desired.kubeadm, node, { version, endpoint: ENDPOINT_NAME, certSANs: [] });

  return downloads.cache.withScratch(async (folder) => {
    const [program, file] = [join(folder, 'kubeadm'), join(folder, 'config.yaml')];
    await Promise.all([copyFile(kubeadm.path, program), writeFile(file, config, { mode: 0o600 })]);
    await chmod(program, 0o700);
    const { failed, stdout, stderr, shortMessage } = await execa(
      program,
      ['config', 'images', 'list', '--config', file],
      {
        reject: false,
      },
    );
    if (!failed) return stdout.split('\n');
    throw new OperatorError({
      code: 'cannot-bundle',
      message: `kubeadm ${version} could not list its images:\n${stderr || shortMessage}`,
      next: "Correct the Clusterfile's kubeadm documents.",
    });
  });
}

export function ownArchitecture(): Architecture {
  const architecture = NODE_ARCHITECTURES[process.arch];
  if (process.platform === 'linux' && architecture) return architecture;
  throw new OperatorError({
    code: 'cannot-bundle',
    message: `A bundle cannot be made on ${process.platform}/${process.arch}, because kubeadm must run to list its images.`,
    next: 'Run muster bundle on Linux. A container or WSL will do, and the bundle then works from any machine.',
  });
}
