import type { Document, KubeadmDocuments } from './desired.js';
import type { UsedFolder } from './wipe.js';

/** The name that a master resolves to itself, and a worker to its balancer. */
export const ENDPOINT_NAME = 'apiserver.cluster.local';

export function etcdDataDir(documents: Pick<KubeadmDocuments, 'cluster'> | undefined): string {
  return textAt(documents?.cluster, 'etcd', 'local', 'dataDir') ?? '/var/lib/etcd';
}

/** The root-dir that a worker is given when it joins. A host that has joined says for itself which it uses. */
export function kubeletDir(documents: KubeadmDocuments | undefined): string {
  return kubeletArgument(documents?.join, 'root-dir') ?? '/var/lib/kubelet';
}

/** The folders that these documents are about to give a kubelet, where they name any. */
export function kubeletFolders(documents: KubeadmDocuments, verb: 'init' | 'join'): UsedFolder[] {
  const named = [
    ['kubelet', kubeletArgument(documents[verb], 'root-dir')],
    ['kubelet-pki', kubeletArgument(documents[verb], 'cert-dir')],
    ['pod-logs', textAt(documents.kubelet, 'podLogsDir')],
  ] as const;
  return named.flatMap(([kind, path]) => (path === undefined ? [] : [{ kind, path: path.replace(/(.)\/+$/, '$1') }]));
}

export function patchesDir({ init, join }: KubeadmDocuments): string | undefined {
  return textAt(join, 'patches', 'directory') ?? textAt(init, 'patches', 'directory');
}

export function pinnedEtcdTag(documents: KubeadmDocuments): string | undefined {
  return textAt(documents.cluster, 'etcd', 'local', 'imageTag');
}

export function certSans({ cluster }: Pick<KubeadmDocuments, 'cluster'>): readonly string[] {
  return (valueAt(cluster, ['apiServer', 'certSANs']) ?? []) as readonly string[];
}

export function withSans(documents: KubeadmDocuments, names: readonly string[]): KubeadmDocuments {
  if (names.length === 0) return documents;
  const apiServer = (documents.cluster.apiServer ?? {}) as Document;
  const certSANs = [...new Set([...certSans(documents), ...names])];
  return { ...documents, cluster: { ...documents.cluster, apiServer: { ...apiServer, certSANs } } };
}

export function ownCriSocket({ init, join }: KubeadmDocuments): string | undefined {
  return textAt(join, 'nodeRegistration', 'criSocket') ?? textAt(init, 'nodeRegistration', 'criSocket');
}

export function apiServerArgument({ cluster }: KubeadmDocuments, flag: string): string | undefined {
  return argumentsAt(cluster, 'apiServer', 'extraArgs').findLast(({ name }) => name === flag)?.value;
}

/** Of an InitConfiguration or a JoinConfiguration. */
export function kubeletArguments(document: Document | undefined): readonly Argument[] {
  return argumentsAt(document, 'nodeRegistration', 'kubeletExtraArgs');
}

export function kubeletArgument(document: Document | undefined, flag: string): string | undefined {
  return kubeletArguments(document).findLast(({ name }) => name === flag)?.value;
}

/** The names, in lower case, of the preflight checks that kubeadm is told to pass over. `all` stands for every one. */
export function ignoredChecks(document: Document): string[] {
  const given = (valueAt(document, ['nodeRegistration', 'ignorePreflightErrors']) ?? []) as readonly string[];
  const names = given.map((name) => name.toLowerCase());
  return names.includes('all') || skippedPhases(document).includes('preflight') ? ['all'] : names;
}

export function skippedPhases(document: Document): readonly string[] {
  return (valueAt(document, ['skipPhases']) ?? []) as readonly string[];
}

/** The name of kubeadm's check that a folder is empty. */
export function folderCheck(folder: string): string {
  return `DirAvailable-${folder.replaceAll('/', '-')}`;
}

export interface Argument {
  readonly name: string;
  readonly value: string;
}

function argumentsAt(document: Document | undefined, ...path: string[]): readonly Argument[] {
  return (valueAt(document, path) ?? []) as readonly Argument[];
}

function textAt(document: Document | undefined, ...path: string[]): string | undefined {
  const value = valueAt(document, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function valueAt(document: Document | undefined, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, key) => (value as Document | undefined)?.[key], document);
}
