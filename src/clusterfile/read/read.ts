import type { DesiredCluster } from '../../model/desired.js';
import { Diagnostics, START_OF_FILE } from '../diagnostics/report.js';
import { appendSource, type Source, sourceOf } from '../diagnostics/source-map.js';
import { readInputText } from '../file.js';
import { hasBareAction, readsEnv, readsValues, unrenderedError } from '../template/detect.js';
import { type ClusterfileInputs, parseEnvFlags } from './inputs.js';
import { parseSource } from './parse.js';

export interface Clusterfile {
  readonly cluster: DesiredCluster;
  /** Each as `file:line:column: message`. */
  readonly warnings: string[];
}

/** Throws a ClusterfileError with every mistake in the file, or a TemplateError with the first in its actions. */
export async function readClusterfile(path: string, inputs: ClusterfileInputs = {}): Promise<Clusterfile> {
  const { values = [], set = [], env = [], configFiles = [] } = inputs;
  const commandEnv = parseEnvFlags(env);
  const warnings: string[] = [];
  let source = sourceOf(path, await readClusterfileText(path));

  const hasValues = values.length + set.length > 0;
  const hasInputs = hasValues || env.length > 0;
  if (!hasInputs && readsValues(source.text)) throw unrenderedError(source);
  const isTemplate = readsValues(source.text) || readsEnv(source.text) || (hasInputs && hasBareAction(source));
  if (isTemplate) {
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
  return { cluster: { ...parsed.cluster, commandEnv }, warnings: [...warnings, ...parsed.warnings] };
}

export function readClusterfileText(path: string): Promise<string> {
  return readInputText(path, '-f');
}

/** Reads text that is not a template. `path` names it in messages, and a relative `pk` is resolved from its folder. */
export function parseClusterfile(text: string, path: string): Clusterfile {
  const source = sourceOf(path, text);
  if (readsValues(source.text) || readsEnv(source.text)) throw unrenderedError(source);
  const { cluster, warnings } = parseSource(source, path);
  return { cluster, warnings };
}

async function readSources(paths: readonly string[], flag: string): Promise<Source[]> {
  const sources: Source[] = [];
  for (const path of paths) sources.push(sourceOf(path, await readInputText(path, flag)));
  return sources;
}
