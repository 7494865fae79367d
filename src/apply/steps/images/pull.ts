import { parse, stringify } from 'yaml';
import type { StepOf } from '../../../model/step.js';
import { rootfsFolderOf } from '../../images/folders.js';
import { requireImages } from '../../images/require-images.js';
import type { StepContext } from '../../step-context.js';

/** The new rootfs image's kubeadm names the images, from the configuration that its upgrade will read. */
export function pullImages({ version }: StepOf<'pull-images'>, context: StepContext): Promise<void> {
  const { clients, host, record } = context;
  return requireImages(context, async ({ puller }) => {
    const stored = await clients.kube.configuration('kubeadm-config', 'ClusterConfiguration');
    const config = stringify({ ...(parse(stored ?? '') as object), kubernetesVersion: version }, { version: '1.1' });
    const images = await puller.listForKubeadm(config, `${rootfsFolderOf(record)}/bin/kubeadm`);
    return host.role === 'master' ? images : images.filter((image) => image.includes('/kube-proxy:'));
  });
}
