import { NO_VALUE, type RenderOptions, renderWithSpans } from '../../template/render.js';
import { Diagnostics } from '../diagnostics/report.js';
import { renderedSource, type Source } from '../diagnostics/source-map.js';
import { applySet } from './set.js';
import { mergeValues, readValues, type Values } from './values.js';

interface TemplateInputs {
  readonly valueFiles: readonly Source[];
  readonly set: readonly string[];
  readonly env: RenderOptions['env'];
}

export function renderClusterfile(template: Source, { valueFiles, set, env }: TemplateInputs): Source {
  const name = template.locate(0).file;
  const values = valueFiles.map(readValues).reduce<Values>(mergeValues, new Map());
  set.forEach((flag, index) => applySet(values, flag, index));
  const rendering = renderWithSpans(template.text, { Values: values }, { name, env });

  // Go would continue, and a cluster's name or a password would then be the text "<no value>".
  const report = new Diagnostics(name, template.locate);
  for (const { start, origin, copied } of rendering.spans) {
    if (copied || !rendering.text.startsWith(NO_VALUE, start)) continue;
    report.error({ offset: origin }, `This gives ${NO_VALUE}. Set it with --values or --set, or give it a default.`);
  }
  if (report.errorCount > 0) throw report.toError();
  return renderedSource(template, rendering);
}
