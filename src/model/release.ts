import type { InstallSettings } from './settings.js';
import { minorOf } from './version.js';

export const ARCHITECTURES = ['amd64', 'arm64'] as const;

export type Architecture = (typeof ARCHITECTURES)[number];

/** A file on the internet. With neither `sha256` nor `sumUrl` it is taken as it comes, and is never cached. */
export interface RemoteFile {
  readonly url: string;
  readonly sha256?: string;
  /** The checksum file that its makers publish beside it. */
  readonly sumUrl?: string;
}

export type ProgramName = 'containerd' | 'runc' | 'cni-plugins' | 'crictl' | 'kubeadm' | 'kubelet' | 'kubectl';

/** One upstream release that a host gets. */
export interface Program {
  readonly name: ProgramName;
  /** Without a leading `v`. */
  readonly version: string;
}

export const KUBERNETES_PROGRAMS = ['kubeadm', 'kubelet', 'kubectl'] as const;

export const DEFAULT_VERSIONS = { containerd: '2.3.4', runc: '1.4.3', cniPlugins: '1.9.1', crictl: '1.36.0' } as const;

/** The default versions are checked against these, so that a mirror cannot replace a file and its checksum together. */
const PINNED_SUMS: Readonly<Record<string, Readonly<Record<Architecture, string>>>> = {
  'containerd 2.3.4': {
    amd64: '1d0eccd52471ab75e8d4645b538f73dc635f905cd2be776366eb1036a0089595',
    arm64: 'ad21f456a69bca9c183a8bde892a7576d5d09ae88b3e376a47bde4a886037ab3',
  },
  'runc 1.4.3': {
    amd64: 'f6ae8efc0fa40079e1475e97cbe9d1bd3f106a28d6af78a11d9f1bd565515e60',
    arm64: '633301e2e32f8a5ad54031aab4901eb00308bec677dd15faa2751e8f9dab5ca4',
  },
  'cni-plugins 1.9.1': {
    amd64: 'b98f74a0f8522f0a83867178729c1aa70f2158f90c45a2ca8fa791db1c76b303',
    arm64: '56171987d3947707c3563db2f4001bccaf50fd63468611b9f3cbecb1375ee7ec',
  },
  'crictl 1.36.0': {
    amd64: '83855e114566a8a8c44c548d515670f51de3a5e1da8b2effb59870e2f10c25a3',
    arm64: '68328594ccf780a80ae2b092d9f6ce484eec7cf540c275242e8fd954bfd95332',
  },
};

export function isArchitecture(name: string | undefined): name is Architecture {
  return ARCHITECTURES.some((each) => each === name);
}

/** All that a host with nothing on it needs for this version of Kubernetes. */
export function programsFor(kubernetes: string, { versions }: InstallSettings): Program[] {
  const { containerd, runc, cniPlugins, crictl } = { ...DEFAULT_VERSIONS, ...versions };
  // kubeadm calls crictl until 1.30, and 1.31 still warns without it.
  const needsCrictl = minorOf(kubernetes) <= 30 || versions?.crictl !== undefined;
  return [
    { name: 'containerd', version: containerd },
    { name: 'runc', version: runc },
    { name: 'cni-plugins', version: cniPlugins },
    ...(needsCrictl ? [{ name: 'crictl', version: crictl } as const] : []),
    ...kubernetesPrograms(kubernetes),
  ];
}

export function kubernetesPrograms(kubernetes: string): Program[] {
  return KUBERNETES_PROGRAMS.map((name) => ({ name, version: kubernetes.replace(/^v/, '') }));
}

export function releaseFile(program: Program, architecture: Architecture): RemoteFile {
  const [url, sumUrl] = upstreamUrls(program, architecture);
  const sha256 = PINNED_SUMS[`${program.name} ${program.version}`]?.[architecture];
  return sha256 === undefined ? { url, sumUrl } : { url, sha256 };
}

function upstreamUrls({ name, version }: Program, architecture: Architecture): [file: string, sum: string] {
  const withSum = (url: string, suffix: string): [string, string] => [url, url + suffix];
  const gitHub = (repository: string, file: string): string =>
    `https://github.com/${repository}/releases/download/v${version}/${file}`;
  switch (name) {
    case 'containerd':
      // The other build needs a newer glibc than Rocky 9 has.
      return withSum(
        gitHub('containerd/containerd', `containerd-static-${version}-linux-${architecture}.tar.gz`),
        '.sha256sum',
      );
    case 'runc':
      return [gitHub('opencontainers/runc', `runc.${architecture}`), gitHub('opencontainers/runc', 'runc.sha256sum')];
    case 'cni-plugins':
      return withSum(
        gitHub('containernetworking/plugins', `cni-plugins-linux-${architecture}-v${version}.tgz`),
        '.sha256',
      );
    case 'crictl':
      return withSum(gitHub('kubernetes-sigs/cri-tools', `crictl-v${version}-linux-${architecture}.tar.gz`), '.sha256');
    case 'kubeadm':
    case 'kubelet':
    case 'kubectl':
      return withSum(`https://dl.k8s.io/release/v${version}/bin/linux/${architecture}/${name}`, '.sha256');
  }
}
