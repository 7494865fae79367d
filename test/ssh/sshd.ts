import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach, vi } from 'vitest';
import { freePort } from './network.js';

export const PASSWORD = `pä$s 'w"örd\\`;
/** `openssl passwd -6` of PASSWORD. */
const PASSWORD_HASH =
  '$6$muster$6EzGhIXhFsgyOItLqB.NwQg6yFcuz8wcJpNs7AHOD.I0dX.z4CHCnuDhLbPxlXbOhO6hvvEJPQ7vBGYuLVG8X1';

export const LOGIN_SHELLS = {
  root: '/bin/bash',
  asked: '/bin/bash',
  trusted: '/bin/sh',
  noisy: '/bin/bash',
  outsider: '/bin/bash',
  sudoless: '/bin/bash',
  seated: '/bin/sh',
  cshell: findOnPath('tcsh'),
  fisher: findOnPath('fish'),
};

const SUDOERS = `Defaults lecture=always, timestamp_type=global, !syslog, !fqdn
Defaults:seated requiretty, use_pty
asked,noisy,seated,cshell,fisher ALL=(ALL) ALL
trusted ALL=(ALL) NOPASSWD: ALL
`;

const PAM = `auth required pam_unix.so nodelay
account required pam_permit.so
session required pam_permit.so
`;

const NOISY_RC = `echo 'Welcome!'; printf 'no newline'; echo 'warning: quota' >&2
export LC_ALL=xx_XX.UTF-8 PATH=/usr/bin:/bin; umask 077; trap 'echo Goodbye' EXIT; set -x
`;

/** The folder's files lie over /etc for sshd alone, and sudo gets empty folders for its timestamps. */
const IN_NAMESPACE = `mount -t overlay overlay -o "lowerdir=$1/etc:/etc" /etc
mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd
[ ! -d /var/lib/sudo ] || mount -t tmpfs -o mode=755 tmpfs /var/lib/sudo
[ ! -d /var/log ] || mount -t tmpfs -o mode=755 tmpfs /var/log
exec /usr/sbin/sshd -D -f "$2" -E "$3"`;

export interface Sshd {
  readonly port: number;
  log(): string;
}

/** A machine's accounts and keys in a temporary folder, and real OpenSSH servers that use them. */
export class Machine {
  folder = '';
  private readonly stops: (() => void)[] = [];

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  write(name: string, content: string): string {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content, { flag: 'a' });
    return this.path(name);
  }

  keygen(name: string, ...options: string[]): string {
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', '', ...options, '-f', this.path(name)]);
    return this.path(name);
  }

  /** Makes a key that every account accepts. */
  authorizedKey(name: string, ...options: string[]): string {
    const path = this.keygen(name, ...options);
    this.write('authorized_keys', `${this.publicKey(name)}\n`);
    return path;
  }

  publicKey(name: string): string {
    return readFileSync(this.path(`${name}.pub`), 'utf8').trim();
  }

  /** The first value of a setting wins, so `settings` override the defaults. */
  async startSshd(...settings: string[]): Promise<Sshd> {
    const port = await freePort();
    const defaults = [
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${this.path('host_ed25519')}`,
      `HostKey ${this.path('host_ecdsa')}`,
      `AuthorizedKeysFile ${this.path('authorized_keys')}`,
      `Banner ${this.path('banner')}`,
      ...['PermitRootLogin yes', 'UsePAM yes', 'KbdInteractiveAuthentication no', 'StrictModes no'],
      ...['PidFile none', 'LogLevel VERBOSE', 'MaxStartups 100'],
    ];
    const config = this.write(`${port}.conf`, [...settings, ...defaults, ''].join('\n'));
    const logFile = this.write(`${port}.log`, '');
    const command = ['-m', 'sh', '-ec', IN_NAMESPACE, 'sh', this.folder, config, logFile];
    const server = spawn('unshare', command, { stdio: ['ignore', 'ignore', 'inherit'] });
    this.stops.push(() => server.kill());
    const log = (): string => readFileSync(logFile, 'utf8');
    await Promise.race([vi.waitUntil(() => log().includes('Server listening'), 30_000), once(server, 'exit')]);
    if (server.exitCode !== null) throw new Error(`sshd did not start: ${log()}`);
    return { port, log };
  }

  create(): void {
    this.folder = mkdtempSync(join(tmpdir(), 'muster-ssh-'));
    chmodSync(this.folder, 0o755);
    Object.entries(LOGIN_SHELLS).forEach(([user, shell], index) => {
      const id = user === 'root' ? 0 : 61_000 + index;
      mkdirSync(this.path('home', user), { recursive: true });
      this.write('etc/passwd', `${user}:x:${id}:${id}::${this.path('home', user)}:${shell ?? '/bin/false'}\n`);
      this.write('etc/shadow', `${user}:${PASSWORD_HASH}:19000::::::\n`);
      this.write('etc/group', `${user}:x:${id}:\n`);
    });
    this.write('etc/passwd', 'sshd:x:60999:60999::/run/sshd:/bin/false\n');
    chmodSync(this.write('etc/sudoers', SUDOERS), 0o440);
    for (const service of ['sshd', 'sudo']) this.write(`etc/pam.d/${service}`, PAM);
    this.write('home/noisy/.bashrc', NOISY_RC);
    this.write('home/sudoless/.bashrc', 'PATH=/nowhere\n');
    this.write('banner', 'Authorised use only\n');
    this.keygen('host_ed25519');
    this.keygen('host_ecdsa', '-t', 'ecdsa');
    this.authorizedKey('key');
  }

  destroy(): void {
    for (const stop of this.stops) stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** Gives a test file its machine. Where none can be had the tests are skipped, except in CI. */
export function useMachine(prepare: (machine: Machine) => Promise<void>): Machine {
  const machine = new Machine();
  const obstacle = findObstacle();
  if (obstacle && process.env.CI) throw new Error(obstacle);
  if (obstacle) {
    beforeEach(({ skip }) => skip(obstacle));
    return machine;
  }
  beforeAll(() => {
    machine.create();
    return prepare(machine);
  }, 60_000);
  afterAll(() => machine.destroy());
  return machine;
}

function findObstacle(): string | undefined {
  const missing = ['/usr/sbin/sshd', '/usr/bin/sudo'].find((program) => !existsSync(program));
  if (missing) return `The SSH tests need ${missing}`;
  if (process.getuid?.() !== 0) return 'The SSH tests need root';
  try {
    execFileSync('unshare', ['-m', 'true'], { stdio: 'ignore' });
    return undefined;
  } catch {
    return 'The SSH tests need a private mount namespace (unshare -m)';
  }
}

function findOnPath(program: string): string | undefined {
  return process.env.PATH?.split(':')
    .map((folder) => join(folder, program))
    .find(existsSync);
}
