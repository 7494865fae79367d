import type { Diagnostics } from '../diagnostics/report.js';
import { closest, didYouMean, isQuotable } from '../diagnostics/spelling.js';
import { child, type Tree } from '../yaml/tree.js';

const KUBEADM_VERSIONS = ['v1beta4', 'v1beta3', 'v1beta2'].map((version) => `kubeadm.k8s.io/${version}`);
const FORMER_SEALOS_VERSION = 'apps.sealyun.com/v1beta1';

/** The kinds that a file may hold, each with its apiVersions, the current one first. */
export const API_VERSIONS = {
  Cluster: ['apps.sealos.io/v1beta1', FORMER_SEALOS_VERSION],
  Config: ['apps.sealos.io/v1beta1', FORMER_SEALOS_VERSION],
  Settings: ['muster/v1'],
  InitConfiguration: KUBEADM_VERSIONS,
  ClusterConfiguration: KUBEADM_VERSIONS,
  JoinConfiguration: KUBEADM_VERSIONS,
  KubeletConfiguration: ['kubelet.config.k8s.io/v1beta1'],
  KubeProxyConfiguration: ['kubeproxy.config.k8s.io/v1alpha1'],
};

export type Kind = keyof typeof API_VERSIONS;
export type SingleKind = Exclude<Kind, 'Config'>;
export type Documents = Partial<Record<SingleKind, Tree>> & { readonly Config: Tree[] };

const KINDS = Object.keys(API_VERSIONS) as Kind[];

/** Sorts a file's documents by kind, in whatever order they came. */
export function sortDocuments(trees: readonly Tree[], report: Diagnostics): Documents {
  const documents: Documents = { Config: [] };
  for (const tree of trees) {
    const kind = kindOf(tree, report);
    if (kind === undefined || !hasKnownVersion(kind, tree, report)) continue;
    if (kind === 'Config') {
      documents.Config.push(tree);
      continue;
    }
    const first = documents[kind];
    if (first === undefined) documents[kind] = tree;
    else report.error(tree, `This is a second ${kind} document; the first is on line ${report.lineOf(first)}.`);
  }
  return documents;
}

function kindOf(document: Tree, report: Diagnostics): Kind | undefined {
  const written = child(document, 'kind');
  if (written?.type !== 'scalar') return report.error(document, 'This document has no kind, such as "kind: Cluster".');
  const name = written.text.normalize('NFKC').trim();
  const kind = KINDS.find((known) => known.toLowerCase() === name.toLowerCase());
  if (kind !== undefined) return kind;

  const unknown = `Unknown kind${isQuotable(name) ? ` "${name}"` : ''}`;
  const suggestion = closest(name, KINDS);
  if (suggestion !== undefined) return report.error(written, `${unknown}.${didYouMean(suggestion)}`);
  return report.warn(written, `${unknown}: this document is ignored.`);
}

function hasKnownVersion(kind: Kind, document: Tree, report: Diagnostics): boolean {
  const written = child(document, 'apiVersion');
  // sealos does not require an apiVersion, and the kind identifies the document.
  if (written?.type !== 'scalar') return true;
  const version = written.text.trim();
  const [current] = API_VERSIONS[kind];
  if (API_VERSIONS[kind].includes(version)) {
    if (version === FORMER_SEALOS_VERSION) report.warn(written, `${version} is the former name of ${current}.`);
    return true;
  }
  const isSealerSchema = child(child(document, 'spec'), 'masters') !== undefined;
  const advice = isSealerSchema ? ', and move masters.ipList and nodes.ipList to spec.hosts' : '';
  report.error(written, `Unsupported apiVersion${isQuotable(version) ? ` ${version}` : ''}. Use ${current}${advice}.`);
  return false;
}
