/** What preflight needs to know of a joining host's operating system. */
export interface SystemFacts {
  /** `6.1.0-18-amd64` */
  readonly kernel: string;
  /** kubeadm can read the kernel's build configuration. */
  readonly hasKernelConfig: boolean;
  /** Absent where systemd is not the init system. */
  readonly systemd?: number;
  readonly cgroupVersion: 1 | 2;
  readonly cgroupControllers: readonly string[];
  /** Those of `KUBEADM_COMMANDS` that it has. */
  readonly commands: readonly string[];
  /** Those of the modules that a cluster needs which the kernel neither has nor can load. */
  readonly missingModules: readonly string[];
  /** systemd's word for the kubelet's unit: `loaded`, `masked` or `not-found`. */
  readonly kubeletUnit: string;
  /** The runtime that the kubelet would use, as far as it could be asked. */
  readonly runtime?: RuntimeFacts;
  /** Nothing listens on the `criSocket` that the Clusterfile names. */
  readonly deadSocket?: string;
  /** A file in etcd's data folder, other than lost+found. */
  readonly etcdFolderEntry?: string;
  /** The manifests of control-plane parts that it has. */
  readonly manifests: readonly string[];
  /** What came of a connection to each `host:port` that we asked about. */
  readonly connections: Readonly<Record<string, PortState>>;
}

/** `refused` is an answer from the machine. `blocked` is silence, no route, or a name with no address. */
export type PortState = 'open' | 'refused' | 'blocked';

export interface RuntimeFacts {
  readonly name: string;
  readonly version: string;
  readonly cgroupDriver?: string;
  readonly hasCriDisabled: boolean;
}

/** The commands that kubeadm insists on, each with the first and the last minor version that does. */
export const KUBEADM_COMMANDS: Readonly<Record<string, readonly [number, number]>> = {
  crictl: [0, 30],
  conntrack: [0, 31],
  ip: [0, 32],
  iptables: [0, 32],
  nsenter: [0, 32],
  mount: [0, Infinity],
  losetup: [33, Infinity],
  cp: [33, Infinity],
};
