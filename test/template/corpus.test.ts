import { expect, it } from 'vitest';
import { renderTemplate, TemplateError } from '../../src/template/render.js';
import { corpus } from './corpus.js';

it.each(corpus.cases)('agrees with Go on $template', ({ template, flat, output }) => {
  const render = (): string => renderTemplate(template, flat ? corpus.flat : corpus.nested, { name: 'case' });
  if (output === null) expect(render).toThrow(TemplateError);
  else expect(render()).toBe(output);
});
