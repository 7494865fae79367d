import { parseAllDocuments, stringify } from 'yaml';
import { Lab } from '../../../tools/lab/lab.js';

export const endpointName = 'api.lab.test';

/** A cluster as kubeadm's own guide builds it, where every host resolves the endpoint to the first master. `more` overrides its ClusterConfiguration. */
export async function buildByHand(lab: Lab, [first, ...masters]: number[], workers: number[], more = {}) {
  const pointAtFirst = `echo ${lab.address(first)} ${endpointName} >> /etc/hosts; systemctl enable kubelet`;
  await Promise.all([first, ...masters, ...workers].map((n) => lab.sh(n, pointAtFirst)));

  const ours = {
    kubernetesVersion: `v${lab.kubernetes}`,
    controlPlaneEndpoint: `${endpointName}:6443`,
    networking: { podSubnet: '100.64.0.0/10' },
    ...more,
  };
  const documents = parseAllDocuments(lab.clusterfileDocuments)
    .map((document) => document.toJS())
    .map((document) => stringify(document.kind === 'ClusterConfiguration' ? { ...document, ...ours } : document));
  const init = 'cat > /run/kubeadm.yaml && kubeadm init --config /run/kubeadm.yaml --upload-certs';
  const { stdout } = await lab.sh(first, init, { input: documents.join('---\n') });

  const [asMaster, asWorker = asMaster] = stdout.replaceAll('\\\n', '').match(/kubeadm join .*/g);
  await Promise.all([...masters.map((n) => lab.sh(n, asMaster)), ...workers.map((n) => lab.sh(n, asWorker))]);
}
