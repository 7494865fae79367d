import { ClusterfileError } from '../../src/clusterfile/diagnostics/report.js';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import type { DesiredCluster } from '../../src/model/desired.js';

export const PATH = '/site/Clusterfile';
export const HEADER = 'apiVersion: apps.sealos.io/v1beta1\nkind: Cluster\nmetadata: {name: demo}\nspec:\n';

/** A Clusterfile with these lines under `spec`, the first of them on line 5. */
export function withSpec(...lines: string[]): string {
  return HEADER + lines.map((line) => `  ${line}\n`).join('');
}

/** A Clusterfile whose groups start on line 6. */
export function withGroups(...lines: string[]): string {
  return withSpec('hosts:', ...lines);
}

export const MASTER = '- {ips: [192.0.2.1], roles: [master]}';

/** One master, then a document whose body starts on line 9. */
export function withDocument(kind: string, ...lines: string[]): string {
  return `${withGroups(MASTER)}---\nkind: ${kind}\n${lines.join('\n')}\n`;
}

export function clusterOf(text: string): DesiredCluster {
  return parseClusterfile(text, PATH).cluster;
}

export function addressesOf(text: string): string[] {
  return clusterOf(text).hosts.map(({ address }) => address);
}

/** Each as `line:column: message`. */
export function warningsOf(text: string): string[] {
  return parseClusterfile(text, PATH).warnings.map((warning) => warning.replace(`${PATH}:`, ''));
}

/** Each as `line:column: message`. */
export function errorsOf(text: string): string[] {
  try {
    parseClusterfile(text, PATH);
    return [];
  } catch (error) {
    if (!(error instanceof ClusterfileError)) throw error;
    return error.diagnostics.map(({ line, column, message }) => `${line}:${column}: ${message}`);
  }
}
