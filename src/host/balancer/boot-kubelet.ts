import { stringify } from 'yaml';
import type { KubeadmDocuments } from '../../model/desired.js';
import { kubeletArguments, kubeletDir, ownCriSocket } from '../../model/kubeadm.js';

/** Flags that need the cluster, or its files, or that would undo what `bootKubeletConfig` turns off. */
const CLUSTER_FLAGS =
  /^(config|(bootstrap-)?kubeconfig|client-ca-file|cloud-.*|node-ip|rotate-.*|auth.*|tls-.*|enable-server|.*port|image-gc-.*)$/;

/**
 * For the kubelet that starts the balancer before the join. It has the real one's settings, but it has no API to ask,
 * serves nothing, and collects no images.
 */
export function bootKubeletConfig(documents: KubeadmDocuments, foundSocket: string): string {
  const socket = ownCriSocket(documents) ?? foundSocket;
  const config = {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    ...documents.kubelet,
    staticPodPath: '/etc/kubernetes/manifests',
    containerRuntimeEndpoint: socket.startsWith('/') ? `unix://${socket}` : socket,
    failSwapOn: false,
    enableServer: false,
    healthzPort: 0,
    readOnlyPort: 0,
    tlsCertFile: undefined,
    tlsPrivateKeyFile: undefined,
    rotateCertificates: false,
    serverTLSBootstrap: false,
    imageGCHighThresholdPercent: 100,
    authentication: { webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
  };
  return stringify(config, { version: '1.1', compat: 'core', aliasDuplicateObjects: false });
}

export function bootKubeletFlags(documents: KubeadmDocuments, nodeName: string): string[] {
  const own = kubeletArguments(documents.join).filter(({ name }) => !CLUSTER_FLAGS.test(name));
  return [
    ...own.map(({ name, value }) => `--${name}=${value}`),
    `--hostname-override=${nodeName}`,
    `--root-dir=${kubeletDir(documents)}`,
  ];
}
