import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Host, Installation } from '../host.js';
import { inNamespace, port } from '../network.js';
import { Site } from '../site.js';
import { hasDiskImage, installDiskImage } from './disk.js';
import { consoleLog, qemuPid, startQemu } from './qemu.js';

const timeoutMs = 600_000;
const sshOptions = [
  ...['BatchMode=yes', 'ConnectTimeout=20', 'ServerAliveInterval=15', 'LogLevel=error'],
  ...['StrictHostKeyChecking=no', 'UserKnownHostsFile=/dev/null'],
].flatMap((option) => ['-o', option]);

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** A host with a kernel of its own. It has no console to type at, so commands reach it by SSH. */
export function virtualHost(site: Site, n: number, installation: Installation): Host {
  const ssh = ['ssh', '-F', 'none', '-i', site.key, ...sshOptions, `root@${site.address(n)}`];
  const asRoot = (command: string[]) => [...inNamespace(site.operator), ...ssh, command.map(quote).join(' ')];
  const succeeds = async (command: string[]) => !(await execa({ reject: false, stdin: 'ignore' })`${command}`).failed;
  const isRunning = () => qemuPid(site, n) !== undefined;
  // A dying QEMU holds its link and its disks for a moment after its command line has gone.
  const isOff = async () => !isRunning() && !(await succeeds(['ip', '-n', site.operator, 'link', 'show', port(n, 0)]));

  const failure = async (what: string) =>
    new Error(`h${n} did not ${what}. Its console:\n${await readFile(consoleLog(site, n), 'utf8')}`);
  async function waitTo(what: string, isDone: () => Promise<boolean>): Promise<void> {
    const deadline = Date.now() + timeoutMs;
    while (!(await isDone())) {
      if (Date.now() > deadline) throw await failure(what);
      await sleep(500);
    }
  }

  return {
    async powerOn() {
      if (!hasDiskImage(site, n)) await installDiskImage(site, n, installation);
      if (!isRunning()) await startQemu(site, n, installation.rootfs);
      await waitTo('boot', async () => {
        if (!isRunning()) throw await failure('boot');
        return succeeds(asRoot(['systemctl', 'is-active', 'multi-user.target']));
      });
    },
    async powerOff() {
      const pid = qemuPid(site, n);
      if (pid !== undefined) process.kill(pid, 'SIGKILL');
      await waitTo('lose power', isOff);
    },
    async shutDown() {
      // The host may drop the connection before the command has returned.
      if (isRunning()) await succeeds(asRoot(['systemctl', 'poweroff']));
      await waitTo('shut down', isOff);
    },
    addNic: () => Promise.reject(new Error(`h${n} is a virtual machine, and those have one NIC.`)),
    asRoot,
    ruleset: async () =>
      (await execa({ stdin: 'ignore' })`${asRoot(['nft', '--stateless', 'list', 'ruleset'])}`).stdout,
  };
}
