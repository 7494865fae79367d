import * as z from 'zod';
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
  Rebuild,
  RecordFields,
  RemovedHost,
  Revision,
} from '../../model/record.js';
import type { Component } from '../../model/rollout.js';
import type { SealosMount } from '../../model/sealos.js';
import type { ApiVip } from '../../model/settings.js';
import type { BegunReboot, DueReboot } from '../../model/upkeep.js';
import type { FolderKind, UsedFolder } from '../../model/wipe.js';
import type { OwnerRef } from '../../model/workload.js';
import type { HostSecrets, StoredChange, StoredHost } from '../format.js';
import { installedAddons } from './addons.js';
import { document, object, oneOf, type SchemaFields, string, stringByKey, strings } from './check.js';
import { desiredCluster, login, taints } from './desired.js';

/** The checks for values that become arguments and paths on a host. */
export interface Formats {
  /** An address, a name, an ID or a version. */
  readonly word: z.ZodType<string>;
  /** A folder that a wipe empties. */
  readonly folder: z.ZodType<string>;
}

export type PublicHost = Omit<HostRecord, keyof HostSecrets>;

type Field<Key extends keyof RecordFields> = NonNullable<RecordFields[Key]>;

const author = { who: string, folder: string, at: string };
const components = z.array(oneOf<Component>({ etcd: true, 'control-plane': true, kubelet: true, 'kube-proxy': true }));
export const documents = object<Field<'documents'>>({ cluster: document, kubelet: document, kubeProxy: document });

export const encryption = oneOf<Field<'encryption'>>({ partial: true, complete: true });

export const revision = object<Revision>({
  ...author,
  run: string,
  serial: z.int(),
  plan: string.optional(),
  tracksApply: z.literal(true).optional(),
});

const removal = object<CordonRecord>({
  ourCordon: z.boolean(),
  baseline: z.array(
    object<CordonRecord['baseline'][number]>({
      owner: object<OwnerRef>({ kind: string, namespace: string, name: string }),
      available: z.number(),
    }),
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
  path: string,
});

const sealosMount = object<SealosMount>({
  imageName: string,
  type: string.optional(),
  env: stringByKey.optional(),
  labels: stringByKey.optional(),
  entrypoint: strings.optional(),
  cmd: strings.optional(),
});

export function hostShape({ word, folder }: Formats): SchemaFields<PublicHost> {
  return {
    address: word,
    role: oneOf<NodeRole>({ master: true, node: true }),
    phase: oneOf<Phase>({ joining: true, joined: true, removing: true, wiping: true, forcing: true, tombstone: true }),
    hostKey: string,
    machineId: string,
    name: word,
    nodeAddress: word,
    movedFrom: z.array(word).optional(),
    ca: string.optional(),
    endpointName: word.optional(),
    memberId: word.optional(),
    peerUrls: strings.optional(),
    balancer: z.array(word).optional(),
    removal: removal.optional(),
    grounds: oneOf<ForceReason>({ off: true, reinstalled: true, alive: true }).optional(),
    failure: object<Failure>({ since: string, poweredOff: z.boolean().optional() }).optional(),
    standsInFor: word.optional(),
    addedBy: object<NonNullable<HostRecord['addedBy']>>(author).optional(),
    images: strings.optional(),
    upgrading: oneOf<NonNullable<HostRecord['upgrading']>>({ first: true, further: true }).optional(),
    upgradesFrom: word.optional(),
    outdated: components.optional(),
    updated: components.optional(),
    hooksDue: z.literal(true).optional(),
    cordonedFor: string.optional(),
    maintenance: object<NonNullable<HostRecord['maintenance']>>(author).optional(),
    reboot: object<DueReboot>({
      ...author,
      named: z.array(word),
      begun: object<BegunReboot>({ bootId: string, until: z.number(), daemonSets: strings }).optional(),
    }).optional(),
    etcdDataDir: folder.optional(),
    usedFolders: z.array(usedFolder).optional(),
    preexisting: strings.optional(),
    morePreexisting: z.int().optional(),
    wipeBegun: z.literal(true).optional(),
  };
}

export function recordShape({ word }: Formats): SchemaFields<RecordFields> {
  return {
    images: object<InstalledImages>({
      rootfs: object<NonNullable<InstalledImages['rootfs']>>({ reference: string, version: string }).optional(),
      patches: strings,
      applications: strings,
      lvscare: object<NonNullable<InstalledImages['lvscare']>>({ image: string, vip: word }).optional(),
      superseded: strings.optional(),
      digests: stringByKey.optional(),
      sealos: object<NonNullable<InstalledImages['sealos']>>({ name: word, references: strings }).optional(),
    }).optional(),
    sealosMounts: z.array(sealosMount).optional(),
    addons: installedAddons.optional(),
    registry: object<Field<'registry'>>({
      address: word,
      domain: word,
      target: word,
      supplied: strings.optional(),
      latest: strings.optional(),
      pushed: strings.optional(),
    }).optional(),
    restore: object<Field<'restore'>>({
      backup: string,
      seed: word,
      token: word,
      phase: oneOf<Field<'restore'>['phase']>({ begun: true, restored: true, reconciled: true }),
    }).optional(),
    identity: object<ClusterIdentity>({
      ca: string,
      caHistory: z.array(word).optional(),
      version: word,
      endpoint: word.optional(),
      endpointName: word.optional(),
      networking: document.optional(),
      certificatesExpire: z.number().optional(),
      apiPort: z.int(),
      externalEtcd: z.boolean(),
    }).optional(),
    endpointChange: object<Field<'endpointChange'>>({ names: z.array(word), behind: strings.optional() }).optional(),
    caRotation: object<Field<'caRotation'>>({
      from: word,
      to: word,
      phase: oneOf<Field<'caRotation'>['phase']>({ trusting: true, issuing: true, dropping: true }),
      publishedAt: z.number().optional(),
      isUndo: z.literal(true).optional(),
    }).optional(),
    clusterfile: string.optional(),
    applied: desiredCluster.optional(),
    lastApply: object<Field<'lastApply'>>({ ...author, digest: string }).optional(),
    kubeconfig: string.optional(),
    withdrawn: z.array(object<RemovedHost>({ address: word, name: word, editedFile: string.optional() })).optional(),
    rebuilds: z
      .array(
        object<Rebuild>({
          address: word,
          name: word,
          labels: stringByKey,
          taints,
        }),
      )
      .optional(),
    issued: oneOf<Field<'issued'>>({ tokens: true, certificates: true }).optional(),
    recovery: object<Field<'recovery'>>({ from: word, dead: z.array(word), token: word }).optional(),
    documents: documents.optional(),
    pendingDocuments: documents.optional(),
    encryption: encryption.optional(),
    altNames: strings.optional(),
    apiVip: object<ApiVip>({ address: word, interface: word.optional() }).optional(),
  };
}

/**
 * The local copy has a checksum and one writer, so only types are checked: a stricter check could lock the operator
 * out.
 */
const LOCAL: Formats = { word: string, folder: string };

export const clusterFields = object<RecordFields>(recordShape(LOCAL));

export const hostSecrets = object<HostSecrets>({
  logins: z.array(login),
  fileEdit: object<FileEdit>({ path: string, before: string, digestAfter: string }).optional(),
  uninstall: string.optional(),
});

export const storedChange = object<StoredChange>({
  format: z.int(),
  name: string,
  lineage: string,
  serial: z.int().nonnegative(),
  trail: z.array(revision),
  fields: document,
  put: z.array(object<StoredHost>({ ...hostShape(LOCAL), sealed: string })),
  drop: strings,
});
