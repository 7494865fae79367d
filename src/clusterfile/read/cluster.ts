import type { DesiredCluster } from '../../model/desired.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { readShape } from '../yaml/read-shape.js';
import { child, isBlank, type Tree } from '../yaml/tree.js';
import { clusterShape } from './cluster-shape.js';
import { type HostLayout, readHosts } from './hosts.js';

interface ClusterDocument extends Pick<DesiredCluster, 'name' | 'images' | 'hosts' | 'command' | 'env'> {
  readonly layout: HostLayout;
}

/** Undefined only after an error. */
export function readCluster(document: Tree, report: Diagnostics): ClusterDocument | undefined {
  const { metadata, spec = {} } = readShape(clusterShape, document, '', report) ?? {};
  requireField(document, 'metadata', 'name', 'It names the cluster.', report);
  requireField(document, 'spec', 'hosts', 'List the machines there; muster never assumes any.', report);
  if (spec.hosts === undefined) return undefined;

  const { hosts, env, layout } = readHosts(spec, spec.hosts, report);
  if (metadata?.name === undefined) return undefined;
  return { name: metadata.name, images: spec.image ?? [], command: spec.command ?? [], hosts, env, layout };
}

function requireField(document: Tree, section: string, key: string, advice: string, report: Diagnostics): void {
  const parent = child(document, section);
  const value = child(parent, key);
  if (value && !isBlank(value)) return;
  report.error(value ?? parent ?? document, `${section}.${key} is missing. ${advice}`);
}
