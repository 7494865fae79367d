import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { inNamespace } from './network.js';
import { Site } from './site.js';

// A container that reboots only ends. So its last unit writes its number to a pipe, and the lab boots it again.

/** Where each host has the lab's pipe. */
export const rebootPipe = '/dev/lab-reboot';

const listen = `exec 3<> "$1"; while read -r n <&3; do "$0" --import tsx cli.ts power-cycle "$n" 3>&- & done`;

/** It runs in the operator's namespace, so it ends with the lab. */
export async function startRebootListener(site: Site): Promise<void> {
  await execa`mkfifo ${site.rebootPipe}`;
  const [enter = '', ...where] = inNamespace(site.operator);
  execa(enter, [...where, 'sh', '-c', listen, process.execPath, site.rebootPipe], {
    cwd: import.meta.dirname,
    env: { NODE_OPTIONS: '', MUSTER_LAB_NAME: site.name },
    stdio: 'ignore',
    detached: true,
    reject: false,
  }).unref();
}

export async function installRebootUnits(root: string, n: number): Promise<void> {
  const order = 'After=final.target\nBefore=systemd-reboot.service';
  await installUnit(root, 'lab-reboot', 'reboot.target', order, `echo ${n} > ${rebootPipe}`);
  // The kernel's boot ID is the machine's, and the same in every boot of a container.
  const newId = 'cd /proc/sys/kernel/random && cat uuid > /run/lab-boot-id && mount --bind /run/lab-boot-id boot_id';
  await installUnit(root, 'lab-boot-id', 'sysinit.target', 'Before=sysinit.target systemd-journald.service', newId);
}

async function installUnit(root: string, name: string, target: string, order: string, command: string): Promise<void> {
  const units = join(root, 'etc/systemd/system');
  const unit = `[Unit]
DefaultDependencies=no
${order}

[Service]
Type=oneshot
RemainAfterExit=yes
StandardOutput=null
ExecStart=/bin/sh -c '${command}'
`;
  await writeFile(join(units, `${name}.service`), unit);
  await mkdir(join(units, `${target}.wants`), { recursive: true });
  await symlink(`../${name}.service`, join(units, `${target}.wants`, `${name}.service`));
}
