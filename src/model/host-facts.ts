import type { Balancer } from './api-endpoint.js';
import type { Document } from './desired.js';
import type { EncryptionFacts } from './encryption.js';
import type { PlacedFile } from './files.js';
import type { HostHealth } from './health.js';
import type { SetupFacts } from './host-setup.js';
import type { LockHolder } from './lock-holder.js';
import type { SystemFacts } from './system-facts.js';
import type { Link, VipFacts } from './vip.js';
import type { UsedFolder } from './wipe.js';
import type { Resources } from './workload.js';

/** What a host says of itself. */
export interface HostFacts {
  readonly hostname: string;
  /** The Node that its kubelet's certificate is for. Unlike a host key or a machine ID, clones do not share it. */
  readonly nodeName?: string;
  readonly machineId: string;
  readonly architecture?: string;
  /** Its own addresses, best first: the one that SSH came in on, then the default route's. Never the VIP. */
  readonly addresses: readonly string[];
  readonly links?: readonly Link[];
  readonly vip?: VipFacts;
  /** How far its clock is ahead of ours, at the least. */
  readonly clockAheadMs: number;
  /** Fingerprint of the cluster CA on its disk, or of the cluster's first where that has been replaced. */
  readonly ca?: string;
  readonly caHistory?: readonly string[];
  /** Its `stageNote` from the latest rotation of the CAs. */
  readonly caStage?: string;
  /** It is a master without the CA's key. */
  readonly lacksCaKey?: boolean;
  /** Files that show that it is, or was, a member of some cluster. */
  readonly kubernetesFiles: readonly string[];
  readonly hasEtcdData: boolean;
  /** The folders that its kubelet's flags and its etcd's manifest name. */
  readonly folders?: readonly UsedFolder[];
  /** The API server's files that a join of ours copied to it. */
  readonly copiedFiles?: readonly string[];
  /** On a master: its API server, as its manifest has it. */
  readonly apiServer?: { readonly address: string; readonly port: number; readonly version: string };
  /** Left by a join of ours: the lineage of the record that began it, and whether it ran to its end. */
  readonly joinMarker?: { readonly lineage: string; readonly finished: boolean };
  readonly balancer?: Balancer;
  /** What its /etc/hosts makes of the names that we asked about. */
  readonly resolves?: Readonly<Record<string, string>>;
  readonly certificates?: readonly Certificate[];
  /** What muster has set up there and is still intact, by the name and the value that a script gave to `mark`. */
  readonly marks?: Readonly<Record<string, string>>;
  readonly setup?: SetupFacts;
  readonly hasImageShim?: boolean;
  /** Those of the Clusterfile's `files` that it has been given. */
  readonly files?: readonly PlacedFile[];
  /** A change of files may still be rolled back by the host's timer. This is what that change restarts. */
  readonly unconfirmedRestarts?: readonly string[];
  /** The settings that its kubelet has from its group. */
  readonly groupKubelet?: Document;
  readonly encryption?: EncryptionFacts;
  /** Read for a plan or a status, and not by a step. */
  readonly health?: HostHealth;
  /** The run that holds the lock on this host. */
  readonly lockedBy?: LockHolder;
  /** Read only on hosts that are about to join. */
  readonly joinFacts?: JoinFacts;
  /** Read only for the plan of a join. */
  readonly system?: SystemFacts;
}

export interface Certificate {
  /** A path, or what serves it. */
  readonly name: string;
  readonly expires: number;
  readonly serial: string;
  readonly isCa: boolean;
}

export interface JoinFacts {
  readonly kubeadm?: string;
  readonly kubelet?: string;
  readonly criSocket?: string;
  /** Which of the commands that muster could install, or must not get in the way of, it has. */
  readonly commands?: readonly string[];
  readonly listeningPorts: readonly number[];
  readonly swapOn: boolean;
  /** We have begun to install a cluster image on it. */
  readonly hasImages?: boolean;
  readonly architecture: string;
  readonly capacity: Resources;
}
