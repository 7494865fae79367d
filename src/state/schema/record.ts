import { z } from 'zod';
import type {
  ClusterIdentity,
  CordonRecord,
  Failure,
  FileEdit,
  ForceReason,
  HostRecord,
  InstalledImages,
  NodeRole,
  Phase,
  RecordFields,
  RemovedHost,
  Revision,
} from '../../model/record.js';
import type { Component } from '../../model/rollout.js';
import type { FolderKind, UsedFolder } from '../../model/wipe.js';
import type { OwnerRef } from '../../model/workload.js';
import type { HostSecrets, Stored, StoredHost } from '../format.js';
import { document, object, oneOf, type SchemaFields, text, texts } from './check.js';
import { desiredCluster, login } from './desired.js';

/** How the values are checked that become arguments and paths on a host. */
export interface Formats {
  /** An address, a name, an ID or a version. */
  readonly word: z.ZodType<string>;
  /** A folder that a wipe empties. */
  readonly folder: z.ZodType<string>;
}

export type PublicHost = Omit<HostRecord, keyof HostSecrets>;

type Field<Key extends keyof RecordFields> = NonNullable<RecordFields[Key]>;

const author = { who: text, folder: text, at: text };
const components = z.array(oneOf<Component>({ 'control-plane': true, kubelet: true, 'kube-proxy': true }));
const documents = object<Field<'documents'>>({ cluster: document, kubelet: document, kubeProxy: document });

export const revision = object<Revision>({
  ...author,
  run: text,
  serial: z.int(),
  plan: text.optional(),
  tracksApply: z.literal(true).optional(),
});

const removal = object<CordonRecord>({
  ourCordon: z.boolean(),
  baseline: z.array(
    z.object({ owner: object<OwnerRef>({ kind: text, namespace: text, name: text }), available: z.number() }),
  ),
});

/** The planner checks these paths, and leaves out one that no wipe may touch. */
const usedFolder = object<UsedFolder>({
  kind: oneOf<FolderKind>({
    kubeadm: true,
    cni: true,
    kubelet: true,
    'kubelet-pki': true,
    'pod-logs': true,
    etcd: true,
    'etcd-wal': true,
  }),
  path: text,
});

export function hostShape({ word, folder }: Formats): SchemaFields<PublicHost> {
  return {
    address: word,
    role: oneOf<NodeRole>({ master: true, node: true }),
    phase: oneOf<Phase>({ joining: true, joined: true, removing: true, wiping: true, forcing: true, tombstone: true }),
    hostKey: text,
    machineId: text,
    name: word,
    nodeAddress: word,
    ca: text.optional(),
    endpointName: word.optional(),
    memberId: word.optional(),
    peerUrls: texts.optional(),
    balancer: z.array(word).optional(),
    removal: removal.optional(),
    grounds: oneOf<ForceReason>({ off: true, reinstalled: true, alive: true }).optional(),
    failure: object<Failure>({ since: text, poweredOff: z.boolean().optional() }).optional(),
    standsInFor: word.optional(),
    addedBy: z.object(author).optional(),
    images: texts.optional(),
    upgrading: oneOf<NonNullable<HostRecord['upgrading']>>({ first: true, further: true }).optional(),
    outdated: components.optional(),
    updated: components.optional(),
    cordonedFor: text.optional(),
    etcdDataDir: folder.optional(),
    usedFolders: z.array(usedFolder).optional(),
    preexisting: texts.optional(),
    morePreexisting: z.int().optional(),
    wipeBegun: z.literal(true).optional(),
  };
}

export function recordShape({ word }: Formats): SchemaFields<RecordFields> {
  return {
    images: object<InstalledImages>({
      rootfs: z.object({ reference: text, version: text }).optional(),
      patches: texts,
      applications: texts,
      lvscare: z.object({ image: text, vip: word }).optional(),
      superseded: texts.optional(),
    }).optional(),
    registry: object<Field<'registry'>>({ address: word, domain: word, target: word }).optional(),
    restore: object<Field<'restore'>>({
      backup: text,
      seed: word,
      token: word,
      phase: oneOf<Field<'restore'>['phase']>({ begun: true, restored: true, reconciled: true }),
    }).optional(),
    identity: object<ClusterIdentity>({
      ca: text,
      version: word,
      endpoint: word.optional(),
      endpointName: word.optional(),
      networking: document.optional(),
      apiPort: z.int(),
      externalEtcd: z.boolean(),
    }).optional(),
    clusterfile: text.optional(),
    applied: desiredCluster.optional(),
    lastApply: object<Field<'lastApply'>>({ ...author, digest: text }).optional(),
    kubeconfig: text.optional(),
    withdrawn: z.array(object<RemovedHost>({ address: word, name: word, editedFile: text.optional() })).optional(),
    issued: oneOf<Field<'issued'>>({ tokens: true, certificates: true }).optional(),
    recovery: object<Field<'recovery'>>({ from: word, dead: z.array(word), token: word }).optional(),
    documents: documents.optional(),
    pendingDocuments: documents.optional(),
    altNames: texts.optional(),
  };
}

/** The local record has a checksum and one writer. To refuse a value that muster wrote would lock its operator out. */
const LOCAL: Formats = { word: text, folder: text };

export const clusterFields = object<RecordFields>(recordShape(LOCAL));

export const hostSecrets = object<HostSecrets>({
  logins: z.array(login),
  fileEdit: object<FileEdit>({ path: text, before: text, digestAfter: text }).optional(),
  uninstall: text.optional(),
});

export const storedChange = object<Stored>({
  format: z.int(),
  name: text,
  lineage: text,
  serial: z.int().nonnegative(),
  trail: z.array(revision),
  fields: document,
  put: z.array(object<StoredHost>({ ...hostShape(LOCAL), sealed: text })),
  drop: texts,
});
