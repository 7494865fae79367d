import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { FUNCTION_NAMES } from '../../src/template/functions/table.js';
import { renderTemplate, TemplateError } from '../../src/template/render.js';

const data = { secret: 'S3CRET', map: { b: [1, 'yes'], a: '007' } };
const render = (source: string): string => renderTemplate(source, data, { name: 't', env: { SITE: 'north' } });

it.each([
  ['list (default 1 0) (default 1 "0") (coalesce .x "" 2) (empty .x) (ternary 1 2 false)', '[1 0 2 true 2]'],
  ['cat (quote "a\\"" .x 1) (squote 2)', `"a\\"" "1" '2'`],
  ['"a\\nb" | nindent 2', '\n  a\n  b'],
  ['list (trim " a ") (trimAll "$" "$a$") (trimAll "$" "$$") (trimPrefix "v" "v1") (trimSuffix "" "a")', '[a a  1 a]'],
  ['list (replace "." "$&" "a.b") (trunc -2 "abc") (substr 1 9 "abc") (repeat 2 "x")', '[a$&b bc bc xx]'],
  [
    'list (split ":" "a:b")._1 (splitn ":" 2 "a:b:c") (splitList "," "b,a" | sortAlpha | join "+")',
    '[b map[_0:a _1:b:c] a+b]',
  ],
  [
    'list (int "22") (int "x") (int 2.9) (add 1 "2") (div -7 2) (max 1 3) (until 2) (untilStep 5 0 -3)',
    '[22 0 2 3 -3 3 [0 1] [5 2]]',
  ],
  ['list (uniq (list 1 "1" 1)) (has 2 (list 2)) (without (list 1 2) 1) (append (list) 3)', '[[1 1] true [2] [3]]'],
  ['list (hasKey .map "a") (hasKey .map "toString") (keys .map) (dict "k")', '[true false [a b] map[k:]]'],
  ['list (env "SITE") (env "PATH") (env "constructor") (b64enc "é") (b64dec "w6k=")', '[north   w6k= é]'],
  ['toYaml .map', 'a: "007"\nb:\n- 1\n- "yes"'],
  ['.map | toYaml | fromYaml | toJson | fromJson', 'map[a:007 b:[1 yes]]'],
  ['list (ipNet "10.96.1.5/22") (ipAt "10.96.1.5/22" 266)', '[10.96.0.0/22 10.96.1.10]'],
])('renders %s', (pipeline, output) => {
  expect(render(`{{ ${pipeline} }}`)).toBe(output);
});

it.each([
  ['^1.27.0', 'v1.34.3', true],
  ['^1.27.0', 'v1.26.9', false],
  ['>= 1.20, != 1.21.0 || 2.x', '1.21', false],
  ['1.20 - 1.22', '1.22.5', true],
  ['~1.27', '1.28.0', false],
  ['>=1.20.0', 'v1.28.0-rc.1', false],
  ['>=1.20-0', 'v1.28.0-rc.1', true],
  ['!=1.27', '1.27.3-rc.1', false],
  ['!=1.27.3', '1.27.3-rc.1', true],
])('compares %s with %s', (constraint, version, verdict) => {
  expect(render(`{{ semverCompare "${constraint}" "${version}" }}`)).toBe(String(verdict));
});

it.each([
  ['{{ if false }}{{ now }}{{ end }}', /"now" is not supported/],
  ['{{ if false }}{{ printf "%T" 1 }}{{ end }}', /format may use only/],
  ['{{ if false }}{{ template "absent" }}{{ end }}', /No template/],
  ['{{ printf "%d" .secret }}', /cannot format a string/],
  ['{{ required "Give a site." .site }}', /Give a site/],
  ['{{ ipAt "10.0.0.0/30" 4 }}', /outside the network/],
  ['{{ semverCompare "<=*" "1.27.3" }}', /not a version constraint/],
  ['{{ semverCompare "!=1.27-0" "1.27.3" }}', /not a version constraint/],
  ['{{ range 9999999999 }}{{ end }}', /too many steps/],
  ['{{ $l := repeat 9000000 "x" | list }}{{ range 99 }}{{ index $l 0 0 }}{{ end }}', /too many steps/],
  ['{{ $d := dict (repeat 9000000 "x") 1 }}{{ range 99 }}{{ range $d }}{{ end }}{{ end }}', /too many steps/],
  [`{{ range 99999 }}{{ $${'.a'.repeat(999)} }}{{ end }}`, /too many steps/],
  ['{{ contains (repeat 99999 "a") (repeat 999999 "a") }}', /too many steps/],
  ['{{ repeat 999999 "- a\\n" | fromYamlArray }}', /too many steps/],
  ['{{1}}'.repeat(400_000), /too long/],
  ['{{ repeat 9999999999 "x" }}', /larger than/],
  ['{{ $x := list }}{{ range 64 }}{{ $x = list $x $x }}{{ end }}', /larger than/],
  ['{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', /nested more than/],
  [`{{ ${'('.repeat(9999)}`, /nested more than/],
])('refuses with its line: %$', (source, reason) => {
  expect(() => render(`\n${source}`)).toThrow(new RegExp(`^t:2:\\d+: .*${reason.source}`));
});

/** The text, or the message of a TemplateError. Anything else is thrown. */
function outcomeOf(source: string): { text?: string; message?: string } {
  try {
    return { text: render(source) };
  } catch (error) {
    if (!(error instanceof TemplateError)) throw error;
    return { message: error.message };
  }
}

it('renders or refuses any template, and never repeats a value in an error', () => {
  const names = fc.constantFrom(...FUNCTION_NAMES.filter((name) => !['fail', 'required'].includes(name)));
  const operand = fc.constantFrom(...'.secret .map .map.b .x . $ nil 0 2 -1 99999999999 1.5 "" "%s" true'.split(' '));
  const call = fc
    .tuple(names, fc.array(operand, { maxLength: 3 }))
    .map(([name, args]) => `{{${name} ${args.join(' ')}}}`);
  const scrap = fc.constantFrom(...'{{,}},{{- , -}},if ,range ,else,end,(,),|,:=,",/*,*/, ,\n,{{end}}'.split(','));
  const source = fc.oneof(
    call,
    fc.array(fc.oneof(scrap, scrap, operand, call)).map((parts) => parts.join('')),
  );
  fc.assert(
    fc.property(source, (template) => {
      expect(outcomeOf(template).message ?? '').not.toContain(data.secret);
    }),
    { seed: 1, numRuns: 4000 },
  );
});

it('has every function in the docs', () => {
  const words = readFileSync(new URL('../../docs/templates.md', import.meta.url), 'utf8').split(/\W+/);
  expect(FUNCTION_NAMES.filter((name) => !words.includes(name))).toEqual([]);
});
