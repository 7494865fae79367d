import { createHash } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

export type ReleaseSites = Readonly<{ kubernetes: string; coredns: string }>;

export const officialSites: ReleaseSites = {
  kubernetes: 'https://dl.k8s.io/release',
  coredns: 'https://github.com/coredns/coredns/releases/download',
};

const corednsVersion = '1.12.1';
const programs = [
  'kubeadm',
  'kubectl',
  'kubelet',
  'kube-apiserver',
  'kube-controller-manager',
  'kube-proxy',
  'kube-scheduler',
];

/** Downloads the programs of Kubernetes and CoreDNS into `bin`. Nothing unverified is written. */
export async function downloadRelease(bin: string, version: string, sites: ReleaseSites): Promise<void> {
  await mkdir(bin, { recursive: true });
  for (const program of programs) {
    const content = await downloadVerified(`${sites.kubernetes}/v${version}/bin/linux/amd64/${program}`);
    await writeFile(join(bin, program), content, { mode: 0o755 });
  }
  const input = await downloadVerified(`${sites.coredns}/v${corednsVersion}/coredns_${corednsVersion}_linux_amd64.tgz`);
  await execa({ input })`tar --extract --gzip --no-same-owner --directory ${bin} coredns`;
}

async function downloadVerified(url: string): Promise<Buffer> {
  // Kubernetes publishes the bare digest; CoreDNS adds the file's name.
  const [published] = (await download(`${url}.sha256`)).toString().trim().split(/\s/);
  const content = await download(url);
  const actual = createHash('sha256').update(content).digest('hex');
  if (actual !== published) throw new Error(`${url} has the checksum ${actual}, but ${published} is published.`);
  return content;
}

async function download(url: string): Promise<Buffer> {
  const response = await fetch(url).catch((cause: unknown) => {
    throw new Error(`Could not reach ${url}.`, { cause });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status} ${response.statusText}.`);
  return Buffer.from(await response.arrayBuffer());
}
