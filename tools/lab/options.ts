import type { Family } from './site.js';

/**
 * A prepared host has containerd, kubeadm, the kubelet and the images. A stock host has systemd, sshd and little else.
 * Both are containers. A vm is a stock host with a kernel of its own.
 */
export const hostKinds = ['prepared', 'stock', 'vm'] as const;
export type HostKind = (typeof hostKinds)[number];

export type LabOptions = Readonly<{
  kubernetes?: string;
  /** Prepared, unless given. */
  hosts?: HostKind;
  /** Hosts of another kind, by number. */
  except?: Readonly<Record<number, HostKind>>;
  /** Starts the mirror even though every host is prepared. */
  mirror?: boolean;
  /** The hosts and the operator have addresses of this family only. */
  family?: Family;
}>;

export function kindOf({ hosts = 'prepared', except }: LabOptions, n: number): HostKind {
  return except?.[n] ?? hosts;
}

export function kindsOf({ hosts = 'prepared', except = {} }: LabOptions): HostKind[] {
  return [hosts, ...Object.values(except)];
}
