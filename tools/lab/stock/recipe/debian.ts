import { execa } from 'execa';

/** A command that starts with these words takes its mounts and its children with it when we die. */
const contained = 'setpriv --pdeathsig KILL unshare --mount --pid --kill-child --mount-proc'.split(' ');

/** What a minimal server has. */
export const serverPackages = [
  ...['systemd', 'systemd-sysv', 'dbus', 'openssh-server', 'sudo'],
  ...['iproute2', 'procps', 'kmod', 'mount', 'curl', 'ca-certificates'],
];

/** Installs a Debian suite into `folder`, from the machine's own mirror if it has one. */
export async function bootstrap(suite: string, folder: string, options: string[]): Promise<void> {
  const query = ['indextargets', '--format', '$(REPO_URI)', 'Origin: Debian', 'Label: Debian'];
  const { stdout: mirrors } = await execa('apt-get', query, { lines: true });
  await execa`${contained} mmdebstrap ${options} ${suite} ${folder} ${mirrors.slice(0, 1)}`;
}
