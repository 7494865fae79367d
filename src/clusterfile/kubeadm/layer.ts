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

  // The plan depends on whether etcd is external, and is made from the Clusterfile alone.
  if (externalEtcd)
    report.warn(
      documents.ClusterConfiguration ?? START_OF_FILE,
      'etcd.external is ignored: set it in the Clusterfile.',
    );
  const { etcd, ...withoutEtcd } = image.cluster;
  const dropsImageEtcd = externalEtcd || (user.cluster.etcd as Document | undefined)?.external !== undefined;
  return {
    kubeadm: overDefaults(dropsImageEtcd ? { ...image, cluster: withoutEtcd } : image, user),
    warnings: report.warnings,
  };
}
