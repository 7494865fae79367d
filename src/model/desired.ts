import type { Login } from './login.js';
import type { Settings } from './settings.js';
import type { Labels, Taint } from './workload.js';

/** Only a `master` or a `node` joins the cluster. A `spare` waits for a failover. */
export type Role = 'master' | 'node' | 'registry' | 'spare';

export interface DesiredHost {
  /** Where SSH finds the host, without a port: an IP address in canonical form, or a DNS name in lower case. */
  readonly address: string;
  readonly role: Role;
  /** Every role of its group as written, labels such as `amd64` included. */
  readonly roles: readonly string[];
  readonly login: Login;
  /** `spec.env`, overridden by the group's `env`. */
  readonly env: Readonly<Record<string, string>>;
  readonly labels?: Labels;
  readonly taints?: readonly Taint[];
  /** KubeletConfiguration keys, over the cluster's. */
  readonly kubelet?: Document;
}

export type Document = Readonly<Record<string, unknown>>;

/** The user's documents over our defaults, without apiVersion and kind, in kubeadm's spelling and v1beta4's shape. */
export interface KubeadmDocuments {
  readonly init: Document;
  readonly cluster: Document;
  readonly join: Document;
  readonly kubelet: Document;
  readonly kubeProxy: Document;
}

/** A `Config` document: an edit to one file inside cluster images. */
export interface ImageConfig {
  readonly name: string;
  /** Relative to the image's root, and inside it. */
  readonly path: string;
  readonly data: string;
  /** The reference of the one image that it is for. Without it, it is for all. */
  readonly match?: string;
  readonly strategy: 'override' | 'insert' | 'append' | 'merge';
}

/** What a Clusterfile asks for. */
export interface DesiredCluster {
  readonly name: string;
  readonly images: readonly string[];
  readonly hosts: readonly DesiredHost[];
  readonly configs: readonly ImageConfig[];
  /** `spec.command`: replaces the CMD of the first image that is run. */
  readonly command: readonly string[];
  /** `spec.env` alone. */
  readonly env: Readonly<Record<string, string>>;
  /** `--env`. In a script, image ENV < this < `spec.env` < the host's env. */
  readonly commandEnv: Readonly<Record<string, string>>;
  /** `host:port` of an API address that the operator manages. Without one, each worker gets a balancer. */
  readonly controlPlaneEndpoint?: string;
  /** The port on which each master's API server listens. */
  readonly apiPort: number;
  /** With external etcd, its members are not ours to add or remove. */
  readonly externalEtcd: boolean;
  /** `v1.34.3`. Without one, it is the version of the first master's kubeadm. */
  readonly kubernetesVersion?: string;
  readonly kubeadm: KubeadmDocuments;
  /** The user's documents without our defaults, so that an image's can go between the two. */
  readonly userKubeadm: KubeadmDocuments;
  readonly settings: Settings;
}

export function withoutAddresses(desired: DesiredCluster, addresses: readonly string[]): DesiredCluster {
  return { ...desired, hosts: desired.hosts.filter(({ address }) => !addresses.includes(address)) };
}
