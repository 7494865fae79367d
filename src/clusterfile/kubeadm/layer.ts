import type { Document, KubeadmDocuments } from '../../model/desired.js';
import { Diagnostics, START_OF_FILE } from '../diagnostics/report.js';
import { withoutBom } from '../encoding.js';
import { sortDocuments } from '../read/documents.js';
import { parseDocuments } from '../yaml/parse.js';
import { overDefaults } from './merge.js';
import { readKubeadm } from './read.js';

/** Our defaults < an image's `etc/kubeadm.yml` < the user's documents. `name` names the image's file in messages. */
export function layerKubeadm(
  user: KubeadmDocuments,
  imageText: string,
  name = 'etc/kubeadm.yml',
): { kubeadm: KubeadmDocuments; warnings: string[] } {
  const text = withoutBom(imageText);
  const report = new Diagnostics(name, text);
  const documents = sortDocuments(parseDocuments(text, report), report);
  const { userKubeadm: image, externalEtcd } = readKubeadm(documents, [], report);
  if (report.errorCount > 0) throw report.toError();

  // Whose etcd it is decides the plan, which is made from the Clusterfile.
  if (externalEtcd)
    report.warn(
      documents.ClusterConfiguration ?? START_OF_FILE,
      'etcd.external is ignored: set it in the Clusterfile.',
    );
  const { etcd, ...withoutEtcd } = image.cluster;
  const isDisplaced = externalEtcd || (user.cluster.etcd as Document | undefined)?.external !== undefined;
  return {
    kubeadm: overDefaults(isDisplaced ? { ...image, cluster: withoutEtcd } : image, user),
    warnings: report.warnings,
  };
}
