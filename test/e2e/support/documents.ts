import { parseAllDocuments, stringify } from 'yaml';
import { Lab } from '../../../tools/lab/lab.js';

/** The lab's kubeadm documents, with more keys for some kinds. */
export function documentsWith(lab: Lab, additions: Record<string, object>) {
  return parseAllDocuments(lab.clusterfileDocuments)
    .map((document) => document.toJS())
    .map((document) => `---\n${stringify({ ...document, ...additions[document.kind] })}`)
    .join('');
}
