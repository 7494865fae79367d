import type { DesiredCluster } from '../../model/desired.js';
import { OperatorError } from '../../model/problem.js';
import { type Endpoint, parseEndpoint } from '../../util/address.js';
import { ClusterfileError } from '../diagnostics/report.js';
import { sourceOf } from '../diagnostics/source-map.js';
import { cannotEdit } from '../file.js';
import { type ParsedClusterfile, parseSource } from '../read/parse.js';
import { parseClusterfile } from '../read/read.js';
import { hasBareAction, readsEnv, readsValues } from '../template/detect.js';

export function parseForEdit(text: string, path: string): ParsedClusterfile {
  const source = sourceOf(path, text);
  if (!readsValues(text) && !readsEnv(text) && !hasBareAction(source)) return parseSource(source, path);
  throw new OperatorError({
    code: 'not-editable',
    message: `Cannot edit ${path}: it is a template.`,
    next: 'Make the change in the template or its values by hand.',
  });
}

/** The cluster that an edited text describes, or `undefined` if the text is no longer a valid Clusterfile. */
export function readBack(text: string, path: string): DesiredCluster | undefined {
  try {
    return parseClusterfile(text, path).cluster;
  } catch (error) {
    if (error instanceof ClusterfileError) return undefined;
    throw error;
  }
}

export function toEndpoint(text: string, path: string): Endpoint {
  const endpoint = parseEndpoint(text);
  if (endpoint === undefined) throw cannotEdit(path, `${JSON.stringify(text)} is not an address`);
  return endpoint;
}
