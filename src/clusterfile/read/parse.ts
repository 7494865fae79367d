import type { DesiredCluster } from '../../model/desired.js';
import { Diagnostics, START_OF_FILE } from '../diagnostics/report.js';
import type { Source } from '../diagnostics/source-map.js';
import { TOO_LARGE } from '../file.js';
import { readKubeadm } from '../kubeadm/read.js';
import { MAX_BYTES } from '../limits.js';
import { parseDocuments } from '../yaml/parse.js';
import { child, type Tree } from '../yaml/tree.js';
import { readCluster } from './cluster.js';
import { readConfigs } from './configs.js';
import { sortDocuments } from './documents.js';
import type { HostLayout } from './hosts.js';
import { readSettings } from './settings.js';

export interface ParsedClusterfile {
  readonly cluster: DesiredCluster;
  readonly warnings: string[];
  /** Where the hosts are written in the file, for the editors. */
  readonly layout: HostLayout;
  readonly spec?: Tree;
}

/** Reads YAML text. A template must have been rendered already. */
export function parseSource({ text, locate }: Source, path: string): ParsedClusterfile {
  const report = new Diagnostics(path, locate);
  if (text.length > MAX_BYTES) report.abort(START_OF_FILE, TOO_LARGE);
  const trees = parseDocuments(text, report);
  const documents = sortDocuments(trees, report);
  if (documents.Cluster === undefined && report.errorCount === 0) {
    report.error(START_OF_FILE, trees.length === 0 ? 'The file is empty.' : 'No document has "kind: Cluster".');
  }
  const main = documents.Cluster && readCluster(documents.Cluster, report);
  const kubeadm = readKubeadm(documents, main?.hosts ?? [], report);
  const settings = readSettings(documents.Settings, { ...kubeadm, hosts: main?.hosts ?? [] }, report);
  const configs = readConfigs(documents.Config, report);
  if (main === undefined || report.errorCount > 0) throw report.toError();

  const { layout, ...clusterFields } = main;
  const cluster = { ...clusterFields, ...kubeadm, settings, configs, commandEnv: {} };
  return { cluster, warnings: report.warnings, layout, spec: child(documents.Cluster, 'spec') };
}
