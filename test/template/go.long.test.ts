import { writeFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { renderTemplate, TemplateError } from '../../src/template/render.js';
import { corpus, CORPUS_PATH } from './corpus.js';
import { renderInGo } from './go.js';
import { sprigCalls } from './sprig-calls.js';

// To add a case, write its template into corpus.json, run this with UPDATE_CORPUS=1, and format the file.
it('holds what Go writes for each case', async () => {
  const written = await renderInGo(corpus);
  if (process.env.UPDATE_CORPUS) writeFileSync(CORPUS_PATH, written);
  expect(JSON.parse(written)).toEqual(corpus);
});

/** Those that docs/templates.md lists. Anything else must agree, in its text or in being an error. */
const DIFFERENCES = [/^b64dec "(?!w6k=|")/, /^(nospace|trunc) .*é/, /^(keys|get|hasKey) \.nil/, /"(\W+\*|!=1\.27-0)"/];

it("gives what Sprig's functions give, for every mix of arguments", async () => {
  const calls = sprigCalls.filter((call) => !DIFFERENCES.some((pattern) => pattern.test(call)));
  const cases = calls.map((call) => ({ template: `{{${call}}}`, output: null }));
  const theirs = JSON.parse(await renderInGo({ ...corpus, cases })).cases;

  expect(theirs).toHaveLength(calls.length);
  const compared = theirs.map((each) => ({ ...each, ours: outputOf(each.template) }));
  expect(compared.filter(({ output, ours }) => ours !== output)).toEqual([]);
});

function outputOf(template: string) {
  try {
    return renderTemplate(template, corpus.nested, { name: 'case' });
  } catch (error) {
    if (error instanceof TemplateError) return null;
    throw error;
  }
}
