import { posix } from 'node:path';
import type { ImageConfig } from '../../model/desired.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { readShape } from '../yaml/read-shape.js';
import { anything, choice, format, record, text } from '../yaml/shape.js';
import { child, isBlank, type Tree } from '../yaml/tree.js';
import { imageReference } from './cluster-shape.js';

const lenient = { unknownKeys: 'ignore' } as const;

const pathInImage = format('the path of a file inside the image, such as etc/values.yaml', (written) => {
  // sealos joins the path to the image's root, so a leading slash means that root.
  const path = posix.normalize(written.replace(/^\/+/, ''));
  return /^\.\.?(\/|$)|\/$|\p{Cc}/u.test(path) ? undefined : path;
});

export const configShape = record(
  {
    apiVersion: text,
    kind: text,
    metadata: record({ name: text, namespace: anything, labels: anything, annotations: anything }, lenient),
    spec: record(
      {
        path: pathInImage,
        data: text,
        match: imageReference,
        strategy: choice(['override', 'insert', 'append', 'merge', ''] as const),
      },
      lenient,
    ),
  },
  lenient,
);

/** In the order in which they apply. A Config replaces an earlier one of the same name, unless it has no name. */
export function readConfigs(documents: readonly Tree[], report: Diagnostics): ImageConfig[] {
  const configs = new Map<string | Tree, ImageConfig>();
  for (const document of documents) {
    const { metadata: { name = '' } = {}, spec = {} } = readShape(configShape, document, 'Config', report) ?? {};
    const { path, data = '', match, strategy } = spec;
    const written = child(child(document, 'spec'), 'path');
    if (!written || isBlank(written)) report.error(document, 'Config.spec.path is missing. It names the file to edit.');
    if (path === undefined) continue;
    if (configs.delete(name)) report.warn(document, 'This Config replaces an earlier one of the same name.');
    configs.set(name || document, { name, path, data, ...(match && { match }), strategy: strategy || 'override' });
  }
  return [...configs.values()];
}
