import { createHash } from 'node:crypto';
import type { Author } from './author.js';
import type { Problem } from './problem.js';
import type { AddonSettings, AddonSource, NetworkSettings } from './settings.js';
import type { Labels } from './workload.js';

/** The label on each object and Helm release of an add-on. Its value is the add-on's name. */
export const OWNER_LABEL = 'muster/addon';
/** The annotation with the digest of the add-on that last wrote the object. */
export const DIGEST_ANNOTATION = 'muster/digest';

export const DEFAULT_ADDON_TIMEOUT_MS = 300_000;

/** An entry of `addons`, or a part of the preset that `network` names. */
export interface Addon extends AddonSettings {
  readonly network?: { readonly name: NetworkSettings['name']; readonly version: string };
}

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  /** Ignored for a kind that has no namespaces. */
  readonly namespace?: string;
}

/** An object as a manifest has it. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Labels;
    readonly annotations?: Labels;
  };
  readonly [field: string]: unknown;
}

/** What the record knows of an add-on. Teammates share it, so it has no values and no object's content. */
export interface InstalledAddon extends Pick<Addon, 'name' | 'kind' | 'namespace' | 'network' | 'timeoutMs'> {
  /** Only a network stays `applied` between two steps: its pods may need hosts that have not joined yet. */
  readonly phase: 'installing' | 'applied' | 'ready' | 'removing';
  readonly digest: string;
  /** All that muster itself may have created. A release's objects are Helm's to know. */
  readonly objects: readonly ObjectRef[];
  /** The revision of the Helm release that muster last made. */
  readonly revision?: number;
  /** One of its DaemonSets mounts the folder of the CNI configuration. */
  readonly bringsNetwork?: true;
  readonly addedBy?: Author;
}

/** What the cluster and an add-on's files say, for the plan. */
export interface AddonFacts {
  /** How the cluster differs from what the record says was installed. */
  readonly drift?: string;
  /** Why it cannot be installed. */
  readonly problem?: Problem;
  /** The objects that have left its manifest. */
  readonly dropped?: readonly ObjectRef[];
  /** Known only for a manifest, before the cluster exists. */
  readonly bringsNetwork?: boolean;
}

export interface ObservedAddons {
  readonly byName: ReadonlyMap<string, AddonFacts>;
  /** CoreDNS is installed, and none of its pods is ready. */
  readonly lacksDns: boolean;
}

/** Changes when the add-on must be installed again. The record's lineage is a salt, because values may be guessable. */
export function addonDigest({ kind, source, namespace, values }: Addon, lineage: string): string {
  const content = source.from === 'repo' ? source : (source.sha256 ?? source);
  return createHash('sha256')
    .update(JSON.stringify([lineage, kind, content, namespace, values]))
    .digest('hex')
    .slice(0, 32);
}

/** The record says that this very add-on has been applied, and has got as far as its own step takes it. */
export function isCurrent(addon: Addon, installed: InstalledAddon | undefined, lineage: string): boolean {
  const isFinished = installed?.phase === 'ready' || installed?.phase === 'applied';
  return isFinished && installed.digest === addonDigest(addon, lineage);
}

export function refOf({ apiVersion, kind, metadata }: KubeObject, defaultNamespace: string): ObjectRef {
  const namespace = holdsObjects({ kind }) ? undefined : metadata.namespace || defaultNamespace;
  return { apiVersion, kind, name: metadata.name, namespace };
}

/** A pod network tells the runtime about itself by a file in /etc/cni. */
export function configuresNetwork({ kind, spec }: { readonly kind?: string; readonly spec?: unknown }): boolean {
  // A manifest has not been validated yet, so its volumes may have any shape.
  const { volumes } = (spec as { template?: { spec?: { volumes?: unknown } } } | undefined)?.template?.spec ?? {};
  const isCniFolder = (volume?: { hostPath?: { path?: unknown } }): boolean =>
    String(volume?.hostPath?.path).startsWith('/etc/cni');
  return kind === 'DaemonSet' && Array.isArray(volumes) && volumes.some(isCniFolder);
}

/** The same for every version of one object. */
export function keyOf({ apiVersion, kind, namespace = '', name }: ObjectRef): string {
  return [apiVersion.split('/').at(-2), kind, namespace, name].join(' ');
}

/** `Deployment kube-system/coredns`. */
export function describeObject({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}

/** Deleting one of these deletes all that is in it, whoever made that. */
export function holdsObjects({ kind }: Pick<ObjectRef, 'kind'>): boolean {
  return kind === 'Namespace' || kind === 'CustomResourceDefinition';
}

export function describeSource(source: AddonSource): string {
  if (source.from === 'repo') return `${source.chart} ${source.version} from ${source.repo}`;
  return source.from === 'path' ? source.path : source.url;
}
