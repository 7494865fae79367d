import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { stringify } from 'yaml';

/** A self-signed certificate, and its key after it. */
export function makeCertificate(subject: string) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:secp384r1', '-nodes', '-keyout', '-'];
  const pem = execFileSync('openssl', ['req', '-x509', ...key, '-subj', subject], { encoding: 'utf8', stdio: 'pipe' });
  const certificate = new X509Certificate(pem);
  return {
    pem: certificate.toString() + pem.slice(0, pem.indexOf('-----BEGIN CERTIFICATE')),
    fingerprint: certificate.fingerprint256.replaceAll(':', '').toLowerCase(),
  };
}

export function kubeconfig(...clusters: object[]) {
  return {
    clusters: clusters.map((cluster, n) => ({
      cluster: { ...cluster, server: 'https://apiserver.cluster.local:6443' },
      name: `c${n}`,
    })),
    contexts: clusters.map((_, n) => ({ context: { cluster: `c${n}`, user: 'admin' }, name: `c${n}` })),
  };
}

export const POD = '0b0e7f1c-5d1b-4c53-9d1e-3f5a6b7c8d9e';

/** What a kubelet leaves in its root-dir. */
export const kubeletFiles = (root: string) =>
  [
    `pods/${POD}/volumes/kubernetes.io~projected/kube-api-access/token`,
    'plugins/kubernetes.io/csi/driver/1f/vol_data.json',
    'plugins_registry/driver.sock',
    'cpu_manager_state',
  ].map((name) => `${root}/${name}`);

/** What kubeadm leaves on a master, wherever the kubelet's and etcd's data are. */
export const KUBEADM_FILES = [
  ...[
    'admin.conf',
    'kubelet.conf',
    'manifests/kube-apiserver.yaml',
    'pki/ca.key',
    'pki/sa.key',
    'pki/etcd/peer.key',
  ].map((name) => `/etc/kubernetes/${name}`),
  ...['config.yaml', 'kubeadm-flags.env', 'pki/kubelet.key', 'pki/kubelet-client-2030-01-01-00-00-00.pem'].map(
    (name) => `/var/lib/kubelet/${name}`,
  ),
  '/etc/cni/net.d/10-calico.conflist',
  `/var/log/pods/shop_web_${POD}/web/0.log`,
];

export function etcdManifest(flags: string[], mountPath: string, hostPath: string) {
  const container = {
    command: ['etcd', ...flags],
    livenessProbe: { httpGet: { path: '/livez' } },
    name: 'etcd',
    volumeMounts: [
      { mountPath, name: 'etcd-data' },
      { mountPath: '/etc/kubernetes/pki/etcd', name: 'etcd-certs' },
    ],
  };
  const volumes = [
    { hostPath: { path: '/etc/kubernetes/pki/etcd' }, name: 'etcd-certs' },
    { hostPath: { path: hostPath, type: 'DirectoryOrCreate' }, name: 'etcd-data' },
  ];
  return stringify({ metadata: { name: 'etcd' }, spec: { containers: [container], volumes } }, { indentSeq: false });
}
