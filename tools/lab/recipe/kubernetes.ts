import { join } from 'node:path';
import { execa } from 'execa';
import { isInstalled } from '../requirements.js';
import { downloadRelease, officialSites } from './release.js';

/** The full name under which kubeadm looks for an image, such as `pause`. */
export type StockImages = (part: string) => string;

/** Installs the programs of Kubernetes and CoreDNS, and returns the folder that holds them. */
export async function installKubernetes(prefix: string, version: string): Promise<string> {
  const bin = join(prefix, 'bin');
  if (isInstalled('micromamba')) {
    const packages = ['server', 'node', 'client'].map((part) => `kubernetes-${part}=${version}`);
    await execa`micromamba create --quiet --yes --prefix ${prefix} --channel conda-forge coredns ${packages}`;
  } else {
    await downloadRelease(bin, version, officialSites);
  }
  return bin;
}

export async function stockImages(bin: string, version: string): Promise<StockImages> {
  const { stdout } = await execa({
    lines: true,
  })`${join(bin, 'kubeadm')} config images list --kubernetes-version v${version}`;

  return (part) => {
    const name = stdout.find((line) => line.includes(`/${part}:`));
    if (name === undefined) throw new Error(`kubeadm ${version} lists no ${part} image.`);
    return name;
  };
}
