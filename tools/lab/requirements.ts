import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa, execaSync } from 'execa';

/** Each program that the lab and its tests run, with the Debian packages that provide it. */
const tools = {
  'apt-ftparchive': ['apt-utils'],
  curl: ['curl', 'ca-certificates'],
  'docker-registry': ['docker-registry'],
  ip: ['iproute2'],
  mmdebstrap: ['mmdebstrap', 'debian-archive-keyring'],
  nft: ['nftables'],
  nsenter: ['util-linux'],
  runc: ['runc'],
  'ssh-keygen': ['openssh-client'],
  tmux: ['tmux'],
};

/** Why the lab cannot run on this machine, if it cannot. */
export function labProblem(): string | undefined {
  if (process.platform !== 'linux') return `The lab needs Linux, and this is ${process.platform}.`;
  if (process.arch !== 'x64') return `The lab needs an x86-64 machine, and this is ${process.arch}.`;
  if (process.getuid?.() !== 0) return 'The lab needs root, to make namespaces and mounts.';

  const missing = missingTools().map(([tool]) => tool);
  if (missing.length > 0 && !isInstalled('apt-get')) {
    return `The lab needs ${missing.join(', ')}, and there is no apt-get to install from.`;
  }
  const probe = execaSync({ reject: false })`unshare --mount --net true`;
  if (probe.failed) return `The lab needs to make namespaces: ${probe.stderr || probe.shortMessage}`;
  return undefined;
}

export async function installMissingTools(): Promise<void> {
  const packages = missingTools().flatMap(([, providers]) => providers);
  if (packages.length > 0) await installPackages(packages);
}

export async function installPackages(packages: string[]): Promise<void> {
  console.error(`Installing: ${packages.join(', ')}`);
  const apt = execa({ env: { DEBIAN_FRONTEND: 'noninteractive' } });
  await apt`apt-get update`;
  await apt`apt-get install --yes --no-install-recommends --option DPkg::Lock::Timeout=300 ${packages}`;
}

export function isInstalled(program: string): boolean {
  return (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));
}

function missingTools() {
  return Object.entries(tools).filter(([tool]) => !isInstalled(tool));
}
