import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { inNamespace, mac, port } from '../network.js';
import { Site } from '../site.js';
import { diskImage, swapImage } from './disk.js';

export const consoleLog = (site: Site, n: number) => join(site.disk(n), 'console.log');
const pidFile = (site: Site, n: number) => join(site.disk(n), 'qemu.pid');

const kernelArguments = [
  'root=/dev/vda ro console=ttyS0 net.ifnames=0 quiet',
  // Under emulation a disk can take longer to appear than systemd waits by default.
  'systemd.default_device_timeout_sec=600',
  // An emulated CPU does not speculate, and pays dearly for each of these.
  'mitigations=off init_on_alloc=0 no5lvl',
].join(' ');

/**
 * Starts QEMU in the operator's namespace, so that it ends with the lab. `reboot` on the host boots it again, and
 * `poweroff` ends QEMU.
 */
export async function startQemu(site: Site, n: number, rootfs: string): Promise<void> {
  const options = [
    // kubeadm refuses a master with one CPU.
    ...['-accel', 'tcg,tb-size=2048', '-machine', 'q35', '-cpu', 'max', '-smp', '2', '-m', '2560'],
    ...['-nodefaults', '-display', 'none', '-daemonize', '-pidfile', pidFile(site, n)],
    ...['-serial', `file:${consoleLog(site, n)}`, '-device', 'virtio-rng-pci'],
    ...['-uuid', `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`],
    ...['-kernel', join(rootfs, 'vmlinuz'), '-initrd', join(rootfs, 'initrd.img'), '-append', kernelArguments],
    ...[diskImage(site, n), swapImage(site, n)].flatMap((file) => ['-drive', `file=${file},format=raw,if=virtio`]),
    ...['-netdev', `tap,id=net,ifname=${port(n, 0)},script=no,downscript=no`],
    ...['-device', `virtio-net-pci,netdev=net,romfile=,mac=${mac(n, 0)}`],
  ];
  await execa`${inNamespace(site.operator)} qemu-system-x86_64 ${options}`;
  // QEMU made this link, and it goes when QEMU does.
  await execa`ip -n ${site.operator} link set ${port(n, 0)} master br0 up`;
}

/** The ID of the host's QEMU, if that is running. */
export function qemuPid(site: Site, n: number): number | undefined {
  try {
    const pid = Number(readFileSync(pidFile(site, n), 'utf8'));
    // A killed QEMU leaves its file behind, and the ID may have been given to another process.
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(pidFile(site, n)) ? pid : undefined;
  } catch {
    return undefined;
  }
}
