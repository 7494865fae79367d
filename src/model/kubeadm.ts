import type { Document, KubeadmDocuments } from './desired.js';

/** The name that a master resolves to itself, and a worker to its balancer. */
export const ENDPOINT_NAME = 'apiserver.cluster.local';

export function etcdDataDir(documents: Pick<KubeadmDocuments, 'cluster'> | undefined): string {
  return textAt(documents?.cluster, 'etcd', 'local', 'dataDir') ?? '/var/lib/etcd';
}

export function kubeletDir(documents: KubeadmDocuments | undefined): string {
  const extraArgs = valueAt(documents?.join, ['nodeRegistration', 'kubeletExtraArgs']);
  const args = (extraArgs ?? []) as readonly { name: string; value: string }[];
  return args.find(({ name }) => name === 'root-dir')?.value ?? '/var/lib/kubelet';
}

export function patchesDir({ init, join }: KubeadmDocuments): string | undefined {
  return textAt(join, 'patches', 'directory') ?? textAt(init, 'patches', 'directory');
}

export function pinnedEtcdTag(documents: KubeadmDocuments): string | undefined {
  return textAt(documents.cluster, 'etcd', 'local', 'imageTag');
}

export function withSans(documents: KubeadmDocuments, names: readonly string[]): KubeadmDocuments {
  if (names.length === 0) return documents;
  const apiServer = (documents.cluster.apiServer ?? {}) as { certSANs?: readonly string[] };
  const certSANs = [...new Set([...(apiServer.certSANs ?? []), ...names])];
  return { ...documents, cluster: { ...documents.cluster, apiServer: { ...apiServer, certSANs } } };
}

export function ownCriSocket({ init, join }: KubeadmDocuments): string | undefined {
  return textAt(join, 'nodeRegistration', 'criSocket') ?? textAt(init, 'nodeRegistration', 'criSocket');
}

function textAt(document: Document | undefined, ...path: string[]): string | undefined {
  const value = valueAt(document, path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

function valueAt(document: Document | undefined, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, key) => (value as Document | undefined)?.[key], document);
}
