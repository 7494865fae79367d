import type { DesiredCluster } from '../model/desired.js';
import { readCluster } from './cluster.js';
import { sortDocuments } from './documents.js';
import { BOM } from './encoding.js';
import { readTextFile, TOO_LARGE } from './file.js';
import type { HostLayout } from './hosts.js';
import { readKubeadm } from './kubeadm/read.js';
import { MAX_BYTES } from './limits.js';
import { Report, START_OF_FILE } from './report.js';
import { readSettings } from './settings.js';
import { parseDocuments } from './yaml/parse.js';

export { ClusterfileError, type Diagnostic } from './report.js';

export interface Clusterfile {
  readonly cluster: DesiredCluster;
  /** Each as `file:line:column: message`. */
  readonly warnings: string[];
}

/** Throws a ClusterfileError with every mistake in the file. */
export async function readClusterfile(path: string): Promise<Clusterfile> {
  const { text, encoding } = await readTextFile(path);
  const { cluster, warnings } = parseClusterfile(text, path);
  if (encoding !== 'latin1') return { cluster, warnings };

  const report = new Report(path, text);
  report.warn({ offset: text.search(/\P{ASCII}/u) }, 'This is not UTF-8, so the file is read as Latin-1.');
  return { cluster, warnings: [...report.warnings, ...warnings] };
}

export async function readClusterfileText(path: string): Promise<string> {
  return (await readTextFile(path)).text;
}

/** `path` names the file in messages, and its folder is where a relative `pk` starts. */
export function parseClusterfile(text: string, path: string): Clusterfile {
  const { cluster, warnings } = parseWithLayout(text.startsWith(BOM) ? text.slice(1) : text, path);
  return { cluster, warnings };
}

/** The text must not start with a byte order mark. */
export function parseWithLayout(text: string, path: string): Clusterfile & { readonly layout: HostLayout } {
  if (text.length > MAX_BYTES) new Report(path, '').abort(START_OF_FILE, TOO_LARGE);
  const report = new Report(path, text);
  const documents = sortDocuments(parseDocuments(text, report), report);
  const main = documents.Cluster && readCluster(documents.Cluster, report);
  const kubeadm = readKubeadm(documents, main?.hosts ?? [], report);
  const settings = readSettings(documents.Settings, report);
  if (main === undefined || report.errorCount > 0) throw report.toError();

  const { layout, ...roster } = main;
  return { cluster: { ...roster, ...kubeadm, settings }, warnings: report.warnings, layout };
}
