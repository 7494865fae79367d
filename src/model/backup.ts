import type { EncryptionState } from './encryption.js';
import type { SharedDocuments } from './rollout.js';

/** What a backup says of itself. */
export interface BackupHeader {
  readonly cluster: string;
  readonly ca: string;
  readonly version: string;
  readonly takenAt: string;
  /** The names of the hosts that were on record. */
  readonly nodes: readonly string[];
  /** Those of them that muster had cordoned. */
  readonly cordoned?: readonly string[];
  /** The kubeadm documents that its ConfigMaps were made from. An older muster did not note them. */
  readonly documents?: SharedDocuments;
  readonly encryption?: EncryptionState;
  /** The CAs, the service account keys, and the API server's encryption and audit configs: base64 by path. */
  readonly files: Readonly<Record<string, string>>;
}
