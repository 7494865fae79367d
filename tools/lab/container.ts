import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namespacesDirectory } from './network.js';
import { rebootPipe } from './self-reboot.js';
import { Site } from './site.js';

export type CgroupVersion = 1 | 2;

/** Enough for a container runtime, without the clock, modules, reboots or raw devices of the machine. */
const capabilities = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP LINUX_IMMUTABLE
  NET_BIND_SERVICE NET_BROADCAST NET_ADMIN NET_RAW IPC_LOCK IPC_OWNER SYS_CHROOT SYS_PTRACE SYS_ADMIN SYS_NICE
  SYS_TTY_CONFIG MKNOD LEASE AUDIT_WRITE SETFCAP`
  .split(/\s+/)
  .map((name) => `CAP_${name}`);

const acceptCgroupV1 = ['SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1', 'systemd.unified_cgroup_hierarchy=0'];

export function machineCgroupVersion(): CgroupVersion {
  return existsSync('/sys/fs/cgroup/cgroup.controllers') ? 2 : 1;
}

/** The OCI runtime configuration that makes a container behave as host n. */
export function containerConfig(site: Site, n: number, rootfs: string, cgroups: CgroupVersion) {
  return {
    ociVersion: '1.0.2',
    hostname: `h${n}`,
    root: { path: join(site.disk(n), 'root') },
    process: {
      args: ['/sbin/init', ...(cgroups === 1 ? acceptCgroupV1 : [])],
      cwd: '/',
      env: ['container=lab', 'PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin'],
      user: { uid: 0, gid: 0 },
      capabilities: { bounding: capabilities, effective: capabilities, permitted: capabilities },
    },
    mounts: [
      mount('/proc', 'proc'),
      mount('/dev', 'tmpfs', 'mode=755'),
      mount('/dev/pts', 'devpts', 'newinstance', 'ptmxmode=0666', 'mode=0620', 'gid=5'),
      mount('/dev/shm', 'tmpfs'),
      mount('/dev/mqueue', 'mqueue'),
      mount('/sys', 'sysfs', 'ro'),
      mount('/sys/fs/cgroup', 'cgroup', 'rw'),
      // As on Debian and Ubuntu.
      mount('/run', 'tmpfs', 'noexec'),
      mount('/tmp', 'tmpfs'),
      bind('/dev/kmsg', '/dev/null'),
      bind(rebootPipe, site.rebootPipe),
      // containerd stacks overlays on these two, so they bypass the overlay that is the root.
      bind('/var', join(site.disk(n), 'var')),
      bind('/opt/lab/layers', join(rootfs, 'opt/lab/layers'), 'ro'),
    ],
    linux: {
      // Relative, so that hosts stay within the limits of whoever starts them.
      cgroupsPath: site.host(n),
      rootfsPropagation: 'shared',
      resources: { devices: [{ allow: true, access: 'rwm' }] },
      readonlyPaths: ['/proc/sys/vm', '/proc/sys/kernel', '/proc/sys/fs', '/proc/sysrq-trigger'],
      namespaces: [
        ...['pid', 'mount', 'uts', 'ipc', 'cgroup'].map((type) => ({ type })),
        { type: 'network', path: join(namespacesDirectory, site.host(n)) },
      ],
    },
  };
}

function mount(destination: string, type: string, ...options: string[]) {
  return { destination, type, source: type, options };
}

function bind(destination: string, source: string, ...options: string[]) {
  return { destination, type: 'bind', source, options: ['bind', ...options] };
}
