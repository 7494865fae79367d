import type { DesiredCluster, Document, KubeadmDocuments } from '../../model/desired.js';
import { systemImages } from '../../model/image.js';
import { withSans } from '../../model/kubeadm.js';
import type { StepContext } from '../step-context.js';
import { HostImages } from './host-images.js';

/** What kubeadm is given: our defaults, then the rootfs image's, then the user's, then what the image cannot do without. */
export async function kubeadmDocuments(
  context: StepContext,
  desired = context.session.desired,
): Promise<KubeadmDocuments> {
  const { images, identity } = context.record;
  const layered = images?.rootfs
    ? await overImage(await HostImages.open(systemImages(images), context), desired, context)
    : desired.kubeadm;
  const documents = identity?.networking
    ? { ...layered, cluster: { ...layered.cluster, networking: identity.networking } }
    : layered;
  const endpoint = context.apiEndpoint;
  if (endpoint.kind !== 'lvscare') return documents;

  // kube-proxy deletes every IPVS rule that it did not make, unless it is told not to.
  const ipvs = (documents.kubeProxy.ipvs ?? {}) as { excludeCIDRs?: string[] };
  const excludeCIDRs = [...new Set([...(ipvs.excludeCIDRs ?? []), `${endpoint.vip}/32`])];
  return withSans({ ...documents, kubeProxy: { ...documents.kubeProxy, ipvs: { ...ipvs, excludeCIDRs } } }, [
    endpoint.vip,
  ]);
}

async function overImage(
  bundle: HostImages,
  { kubeadm, userKubeadm }: DesiredCluster,
  context: StepContext,
): Promise<KubeadmDocuments> {
  const [{ layerKubeadm }, { readText }, { VirtualFolder }] = await Promise.all([
    import('../../clusterfile/kubeadm/layer.js'),
    import('../../image/render/read-text.js'),
    import('../../image/virtual-folder.js'),
  ]);
  const text = await readText(new VirtualFolder(await bundle.rootfsTree()), 'etc/kubeadm.yml');
  const layered = text === undefined ? { kubeadm, warnings: [] } : layerKubeadm(userKubeadm, text);
  for (const warning of layered.warnings) context.warn(warning);

  const shim = bundle.env.SEALOS_SYS_IMAGE_ENDPOINT;
  if (shim === undefined) return layered.kubeadm;
  // The shim finds images in the cluster's own registry. kubeadm would go past it, so the kubelet does the pulling.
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
