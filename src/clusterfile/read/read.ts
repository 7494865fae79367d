import type { DesiredCluster } from '../../model/desired.js';
import { Diagnostics, START_OF_FILE } from '../diagnostics/report.js';
import { appendSource, type Source, sourceOf } from '../diagnostics/source-map.js';
import { readInputText } from '../file.js';
import { hasBareAction, readsEnv, readsValues, unrendered } from '../template/detect.js';
import { type ClusterfileInputs, parseEnvFlags } from './inputs.js';
import { parseSource } from './parse.js';

export type { ClusterfileInputs } from './inputs.js';
export { ClusterfileError } from '../diagnostics/report.js';

export interface Clusterfile {
  readonly cluster: DesiredCluster;
  /** Each as `file:line:column: message`. */
  readonly warnings: string[];
  /** The file is a Go template, and so cannot be edited. */
  readonly templated: boolean;
}

/** Throws a ClusterfileError with every mistake in the file, or a TemplateError with the first in its actions. */
export async function readClusterfile(path: string, inputs: ClusterfileInputs = {}): Promise<Clusterfile> {
  const { values = [], set = [], env = [], configFiles = [] } = inputs;
  const commandEnv = parseEnvFlags(env);
  const warnings: string[] = [];
  let source = sourceOf(path, await readClusterfileText(path));

  const hasValues = values.length + set.length > 0;
  const hasInputs = hasValues || env.length > 0;
  if (!hasInputs && readsValues(source.text)) throw unrendered(source);
  const templated = readsValues(source.text) || readsEnv(source.text) || (hasInputs && hasBareAction(source));
  if (templated) {
    const { renderClusterfile } = await import('../template/render.js');
    const valueFiles = await readSources(values, '--values');
    source = renderClusterfile(source, { valueFiles, set, env: { ...process.env, ...commandEnv } });
  } else if (hasValues) {
    const report = new Diagnostics(path, source.locate);
    report.warn(START_OF_FILE, 'This file is not a template, so --values and --set have no effect.');
    warnings.push(...report.warnings);
  }

  const appended = await readSources(configFiles, '--config-file');
  const parsed = parseSource(appended.reduce(appendSource, source), path);
  return { cluster: { ...parsed.cluster, commandEnv }, warnings: [...warnings, ...parsed.warnings], templated };
}

export function readClusterfileText(path: string): Promise<string> {
  return readInputText(path, '-f');
}

/** Reads a file that is no template. `path` names it in messages, and its folder is where a relative `pk` starts. */
export function parseClusterfile(text: string, path: string): Clusterfile {
  const source = sourceOf(path, text);
  if (readsValues(source.text) || readsEnv(source.text)) throw unrendered(source);
  const { cluster, warnings } = parseSource(source, path);
  return { cluster, warnings, templated: false };
}

async function readSources(paths: readonly string[], flag: string): Promise<Source[]> {
  const sources: Source[] = [];
  for (const path of paths) sources.push(sourceOf(path, await readInputText(path, flag)));
  return sources;
}
