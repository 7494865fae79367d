import { copyFile, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { digestOfFile, hexOf } from '../../../../src/image/digest.js';
import { inRootfs } from '../../recipe/rootfs.js';
import { isInstalled } from '../../requirements.js';
import { bootstrap } from './debian.js';

// Each function here puts a release into `files` as HOST/PATH of its upstream URL, with upstream's kind of checksum file.

const helmVersion = '4.2.0';

export async function addKubernetes(files: string, version: string, bin: string): Promise<void> {
  const folder = await created(files, `dl.k8s.io/release/v${version}/bin/linux/amd64`);
  for (const program of ['kubeadm', 'kubelet', 'kubectl']) {
    await symlink(join(bin, program), join(folder, program));
    await writeFile(join(folder, `${program}.sha256`), await sumOf(join(folder, program)));
  }
}

/** Debian 13 has containerd 1.7, so this one is from the next release. Returns its version. */
export async function addContainerd(files: string, work: string): Promise<string> {
  // A mirror may hold an old copy of this suite's index. Its signature is still checked.
  const acceptOldIndex = '--aptopt=Acquire::Check-Valid-Until "false"';
  await bootstrap('forky', work, ['--variant=extract', '--include=containerd', acceptOldIndex]);
  const loader = '/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2';
  const version = versionIn((await execa`chroot ${work} ${loader} /usr/bin/containerd --version`).stdout);

  const folder = await gitHubRelease(files, 'containerd/containerd', version);
  const archive = join(folder, `containerd-static-${version}-linux-amd64.tar.gz`);
  await pack(archive, join(work, 'usr'), ['bin/containerd', 'bin/containerd-shim-runc-v2', 'bin/ctr']);
  await writeFile(`${archive}.sha256sum`, await sumLineOf(archive));
  await execa`rm --recursive --force --one-file-system ${work}`;
  return version;
}

export async function addRunc(files: string, prepared: string): Promise<string> {
  const version = await packageVersion(prepared, 'runc');
  const folder = await gitHubRelease(files, 'opencontainers/runc', version);
  await copyFile(join(prepared, 'usr/sbin/runc'), join(folder, 'runc.amd64'));
  // Upstream's list is clear-signed. This one has the same frame, and no signature in it.
  const list = [
    '-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n',
    await sumLineOf(join(folder, 'runc.amd64')),
    '-----BEGIN PGP SIGNATURE-----\n\n-----END PGP SIGNATURE-----\n',
  ];
  await writeFile(join(folder, 'runc.sha256sum'), list.join(''));
  return version;
}

export async function addCniPlugins(files: string, prepared: string): Promise<string> {
  const version = await packageVersion(prepared, 'containernetworking-plugins');
  const folder = await gitHubRelease(files, 'containernetworking/plugins', version);
  const archive = join(folder, `cni-plugins-linux-amd64-v${version}.tgz`);
  await pack(archive, join(prepared, 'usr/lib/cni'), ['.']);
  await writeFile(`${archive}.sha256`, await sumLineOf(archive));
  return version;
}

/** Also leaves the program itself at `helm`. */
export async function addHelm(files: string, helm: string): Promise<string> {
  const folder = await created(files, 'get.helm.sh');
  const name = `helm-v${helmVersion}-linux-amd64.tar.gz`;
  const archive = join(folder, name);
  if (isInstalled('micromamba')) {
    const prefix = `${helm}-prefix`;
    await execa`micromamba create --quiet --yes --prefix ${prefix} --channel conda-forge kubernetes-helm=${helmVersion}`;
    await pack(archive, prefix, ['--transform=s/^bin/linux-amd64/', 'bin/helm']);
    await writeFile(`${archive}.sha256sum`, await sumLineOf(archive));
    await rm(prefix, { recursive: true });
  } else {
    const urls = [name, `${name}.sha256sum`].map((file) => `https://get.helm.sh/${file}`);
    await execa({ cwd: folder })`curl --fail --silent --show-error --location --remote-name-all ${urls}`;
    await execa({ cwd: folder })`sha256sum --check ${name}.sha256sum`;
  }
  await execa`tar --extract --file ${archive} --directory ${dirname(helm)} --strip-components 1 linux-amd64/helm`;
  return helmVersion;
}

async function created(files: string, path: string): Promise<string> {
  await mkdir(join(files, path), { recursive: true });
  return join(files, path);
}

function gitHubRelease(files: string, repository: string, version: string): Promise<string> {
  return created(files, `github.com/${repository}/releases/download/v${version}`);
}

async function pack(archive: string, folder: string, members: string[]): Promise<void> {
  await execa`tar --create --use-compress-program ${'gzip --fast'} --file ${archive} --directory ${folder} ${members}`;
}

async function packageVersion(rootfs: string, name: string): Promise<string> {
  return versionIn(await inRootfs(rootfs, `dpkg-query --show ${name}`));
}

function versionIn(text: string): string {
  const [version] = /\d+\.\d+\.\d+/.exec(text) ?? [];
  if (version === undefined) throw new Error(`Expected a version in "${text}".`);
  return version;
}

async function sumOf(path: string): Promise<string> {
  return hexOf(await digestOfFile(path));
}

async function sumLineOf(path: string): Promise<string> {
  return `${await sumOf(path)}  ${basename(path)}\n`;
}
