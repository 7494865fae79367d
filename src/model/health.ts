import { formatList } from '../util/words.js';
import { advice, muster } from './advice.js';
import type { Problem } from './problem.js';
import type { RegistryFacts } from './registry.js';
import { CONTROL_PLANE_PARTS, type Part } from './rollout.js';

/** A systemd unit. One that is `failing` has exited by itself, and one that is `stopped` was not started. */
export interface Service {
  readonly unit: string;
  readonly state: 'running' | 'stopped' | 'failing';
  readonly startsAtBoot: boolean;
}

export interface Disk {
  readonly mountPoint: string;
  readonly usedPercent: number;
  readonly isReadOnly: boolean;
}

/** What muster has set on a joined host, or depends on there. It is read with every observation. */
export interface HostHealth {
  readonly kubelet?: Service;
  /** Absent if the runtime's unit has none of the usual names. */
  readonly runtime?: Service;
  /** The image shim that a rootfs image has put between the two. */
  readonly shim?: Service;
  /** The name under which its kubelet would register, if it were started now. */
  readonly kubeletName: string;
  /** Of the files that a worker and a master need, those that it lacks. */
  readonly missingFiles: readonly string[];
  /** Those that hold the kubelet's, the runtime's and etcd's data. */
  readonly disks: readonly Disk[];
  readonly etcdQuotaBytes?: number;
  readonly registry?: RegistryFacts;
}

export const LOG_NAMES = ['kubelet', 'runtime', ...CONTROL_PLANE_PARTS, 'kube-proxy', 'balancer'] as const;

export type LogName = (typeof LOG_NAMES)[number];

/** etcd's own default. */
export const DEFAULT_ETCD_QUOTA_BYTES = 2 * 2 ** 30;

/** What a `repair-host` step puts right. */
export interface HostRepair {
  /** Units to enable and start. */
  readonly services: readonly string[];
  /** Pins the name of its Node, so that the hostname no longer matters. */
  readonly pinsName: boolean;
  /** The parts whose manifests kubeadm writes again. */
  readonly manifests: readonly Part[];
}

export const ETCD_FULL: Problem = {
  code: 'etcd-full',
  message: 'etcd has reached its quota and raised the alarm NOSPACE, so every write to the cluster fails.',
  next: advice`To free space and clear the alarm, run: ${muster('etcd defrag')}`,
};

/** etcd names no member where no majority of them agrees. */
export function etcdCorrupt(members: readonly string[] = []): Problem {
  const which =
    members.length > 0
      ? `etcd's data on ${formatList(members)} differs from its peers'`
      : "The data of etcd's members differs";
  return {
    code: 'etcd-corrupt',
    message: `${which}. etcd has raised the alarm CORRUPT, so every write to the cluster fails.`,
    next: advice`Restore a backup from before the alarm with: ${muster('etcd restore', 'FILE')}`,
  };
}
