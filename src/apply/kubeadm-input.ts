import { overDefaults } from '../clusterfile/kubeadm/merge.js';
import type { KubeadmInput } from '../host/kubeadm/input.js';
import type { Machine } from '../host/machine.js';
import type { DesiredCluster, Document, KubeadmDocuments } from '../model/desired.js';
import { withEncryption } from '../model/encryption.js';
import { systemImages } from '../model/image.js';
import { withSans } from '../model/kubeadm.js';
import type { HostRecord } from '../model/record.js';
import { HostImages } from './images/host-images.js';
import type { StepContext } from './step-context.js';

/** What kubeadm's phases need on a host that has already joined. */
export async function kubeadmInputFor(
  host: HostRecord,
  machine: Machine,
  documents: KubeadmDocuments,
  { record, identity }: StepContext,
): Promise<KubeadmInput> {
  const { kubeadm, criSocket } = await machine.inspectKubeadm();
  return {
    lineage: record.lineage,
    cluster: identity,
    host,
    documents,
    kubeadmVersion: kubeadm ?? identity.version,
    criSocket: criSocket ?? 'unix:///run/containerd/containerd.sock',
  };
}

/** The same from the documents that the cluster has, since an edit in the Clusterfile must go through a rollout. */
export async function storedInputFor(machine: Machine, context: StepContext): Promise<KubeadmInput> {
  const { desired } = context.session;
  const userKubeadm = { ...desired.userKubeadm, ...context.record.documents };
  const documents = await kubeadmDocuments(context, { ...desired, userKubeadm, kubeadm: overDefaults(userKubeadm) });
  return kubeadmInputFor(context.host, machine, documents, context);
}

/**
 * The documents for kubeadm. Later layers win: our defaults, the rootfs image's, the user's, what the image requires.
 */
export async function kubeadmDocuments(
  context: StepContext,
  desired = context.session.desired,
): Promise<KubeadmDocuments> {
  const { images, identity, encryption } = context.record;
  const layered = images?.rootfs
    ? await layerOverImage(await HostImages.open(systemImages(images), context), desired, context)
    : desired.kubeadm;
  const networked = identity?.networking
    ? { ...layered, cluster: { ...layered.cluster, networking: identity.networking } }
    : layered;
  // The record decides, since a Clusterfile that has dropped encryptSecrets must not take the key away too early.
  const documents = encryption ? withEncryption(networked, true) : networked;
  const endpoint = context.apiEndpoint;
  if (endpoint.kind !== 'lvscare') return documents;

  // kube-proxy deletes every IPVS rule that it did not make, unless it is told not to.
  const ipvs = (documents.kubeProxy.ipvs ?? {}) as { excludeCIDRs?: string[] };
  const excludeCIDRs = [...new Set([...(ipvs.excludeCIDRs ?? []), `${endpoint.vip}/32`])];
  return withSans({ ...documents, kubeProxy: { ...documents.kubeProxy, ipvs: { ...ipvs, excludeCIDRs } } }, [
    endpoint.vip,
  ]);
}

async function layerOverImage(
  hostImages: HostImages,
  { kubeadm, userKubeadm }: DesiredCluster,
  context: StepContext,
): Promise<KubeadmDocuments> {
  const [{ layerKubeadm }, { readText }, { VirtualFolder }] = await Promise.all([
    import('../clusterfile/kubeadm/layer.js'),
    import('../image/render/read-text.js'),
    import('../image/virtual-folder.js'),
  ]);
  const text = await readText(new VirtualFolder(await hostImages.rootfsTree()), 'etc/kubeadm.yml');
  const layered = text === undefined ? { kubeadm, warnings: [] } : layerKubeadm(userKubeadm, text);
  for (const warning of layered.warnings) context.warn(warning);

  const shim = hostImages.env.SEALOS_SYS_IMAGE_ENDPOINT;
  if (shim === undefined) return layered.kubeadm;
  // The image shim redirects pulls to the cluster's own registry. kubeadm would bypass it, so only the kubelet may
  // pull.
  const { init, join, kubelet } = layered.kubeadm;
  const neverPull = (document: Document): Document => ({
    ...document,
    nodeRegistration: { ...(document.nodeRegistration as Document | undefined), imagePullPolicy: 'Never' },
  });
  const imageServiceEndpoint = shim.startsWith('/') ? `unix://${shim}` : shim;
  return {
    ...layered.kubeadm,
    init: neverPull(init),
    join: neverPull(join),
    kubelet: { ...kubelet, imageServiceEndpoint },
  };
}
