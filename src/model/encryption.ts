import type { KubeadmDocuments } from './desired.js';

/** kubeadm mounts this folder into the API server already. scripts/common.sh has the same path. */
export const ENCRYPTION_CONFIG = '/etc/kubernetes/pki/muster-encryption.yaml';
export const ENCRYPTION_FLAG = 'encryption-provider-config';

/**
 * What one API server does with the key. It goes one way or the other by one mode at a time, and all masters reach a
 * mode before any goes on. So each server can read whatever any other writes, also after a rollback.
 *
 *     off ◄──► reads ◄──► writes
 */
export type EncryptionMode = 'off' | 'reads' | 'writes';

/** On record for as long as any Secret may be encrypted. `complete` says that all were, and that every master writes so. */
export type EncryptionState = 'partial' | 'complete';

export interface EncryptionFacts {
  /** The configuration that its API server's manifest names, which may be the user's own. */
  readonly flag?: string;
  /** What muster's configuration there says. `keyName` is random, and tells nothing of the key. */
  readonly config?: { readonly keyName: string; readonly writes: boolean };
}

export type EncryptionAction = Readonly<
  | { kind: 'set-encryption'; mode: EncryptionMode }
  // Tells the ConfigMap that joins and upgrades read.
  | { kind: 'store-encryption'; enabled: boolean }
  | { kind: 'rewrite-secrets'; encrypted: boolean }
>;

export function modeOf({ flag, config }: EncryptionFacts = {}): EncryptionMode {
  if (flag !== ENCRYPTION_CONFIG || !config) return 'off';
  return config.writes ? 'writes' : 'reads';
}

export function withEncryption(documents: KubeadmDocuments, enabled: boolean): KubeadmDocuments {
  const apiServer = (documents.cluster.apiServer ?? {}) as { extraArgs?: { name: string; value: string }[] };
  const others = (apiServer.extraArgs ?? []).filter(({ name }) => name !== ENCRYPTION_FLAG);
  const extraArgs = enabled ? [...others, { name: ENCRYPTION_FLAG, value: ENCRYPTION_CONFIG }] : others;
  return { ...documents, cluster: { ...documents.cluster, apiServer: { ...apiServer, extraArgs } } };
}

/** The state that a restore brings back. A backup has the key if the master that it was taken from used it. */
export function encryptionOfBackup(header: {
  readonly files: Readonly<Record<string, string>>;
  readonly encryption?: EncryptionState;
}): EncryptionState | undefined {
  return ENCRYPTION_CONFIG in header.files ? (header.encryption ?? 'partial') : undefined;
}
