import { expect, it } from 'vitest';
import { withoutHosts } from '../../src/clusterfile/edit/remove-hosts.js';
import { withImages } from '../../src/clusterfile/edit/set-images.js';
import type { ClusterfileInputs } from '../../src/clusterfile/read/inputs.js';
import { readClusterfile } from '../../src/clusterfile/read/read.js';
import { folderWith } from './folder.js';
import { MASTER, PATH, withSpec } from './samples.js';

const withLines = (...lines: string[]) => withSpec(...lines, 'hosts:', MASTER);
const read = (text: string, inputs?: ClusterfileInputs) => readClusterfile(folderWith({ F: text })('F'), inputs);
const SHOWS_VALUES = withLines('command: {{ toJson .Values | quote }}');

it('merges values in order, and --set over them', async () => {
  const at = folderWith({ a: 'm: {x: 1, y: 1}\nl: [1, 2]\npin: 004217\noff: no', b: 'm: {y: 2}\nl: [3]' });
  const set = ['m.z=true,l[2].k=a\\,b', 'a\\.b={1,07,null},e=,q=x=y'];
  const { cluster } = await read(SHOWS_VALUES, { values: [at('a'), at('b')], set });
  expect(JSON.parse(cluster.command[0] ?? '')).toEqual({
    ...{ m: { x: 1, y: 2, z: true }, l: [3, null, { k: 'a,b' }], pin: '004217', off: false },
    ...{ 'a.b': [1, '07', null], e: '', q: 'x=y' },
  });
});

it.each(['a=one,S3CRET', 'a={S3CRET', 'a..b=S3CRET', 'a[99999999]=S3CRET'])('refuses --set %s', async (flag) => {
  await expect(read(SHOWS_VALUES, { set: [flag] })).rejects.toThrow(/^Cannot read --set number 1: (?!.*S3CRET)/);
});

it('gives --env to the template, and keeps it apart from spec.env', async () => {
  const { cluster } = await read(withLines('env: [A={{ env "B" }}]'), { env: ['B=1=2'] });
  expect([cluster.env, cluster.commandEnv]).toEqual([{ A: '1=2' }, { B: '1=2' }]);
});

it('appends a --config-file untemplated, and names it in errors', async () => {
  const at = folderWith({ good: 'kind: Config\nspec: {path: a, data: "{{ .Values.x }}"}', bad: '\nkind: Config' });
  const { cluster } = await read(SHOWS_VALUES, { set: ['x=1'], configFiles: [at('good')] });
  expect(cluster.configs[0]?.data).toBe('{{ .Values.x }}');
  await expect(read(withLines(), { configFiles: [at('good'), at('bad')] })).rejects.toThrow(
    /bad:2:1: .*path is missing/,
  );
});

it.each([
  [SHOWS_VALUES, [], /F:5:12: Unrendered Go template \(first at line 5\); values are needed/],
  [withLines('ssh: {passwd: "{{ .Values.absent }}"}'), ['a=1'], /F:5:18: This gives <no value>/],
  [withLines('image: {{ list .Values.a 2 | toYaml | nindent 4 }}', 'ssh: {port: x}'), ['a=1'], /F:6:15: .*65535\.$/],
  [withLines('ssh: {port: {{ .Values.a }}}'), ['a=x'], /F:5:15: .*line 5 of the rendered text/],
])('points into the template: %$', async (text, set, message) => {
  await expect(read(text, { set })).rejects.toThrow(message);
});

it('takes "{{" in a password or a comment as text, even with --env', async () => {
  const { cluster } = await read(withLines("ssh: {passwd: '{{x}}'} # {{ .Values.a }}"), { env: ['A=1'] });
  expect(cluster.hosts[0]?.login.password).toBe('{{x}}');
});

it('renders an action after a "#" that starts no comment', async () => {
  const { cluster } = await read(withLines('ssh: {passwd: "a#{{ .Values.pin }}"}'), { set: ['pin=1'] });
  expect(cluster.hosts[0]?.login.password).toBe('a#1');
});

it('edits no template', () => {
  const refusal = expect.objectContaining({ problem: expect.objectContaining({ code: 'not-editable' }) });
  expect(() => withoutHosts(SHOWS_VALUES, PATH, ['w1'])).toThrow(refusal);
  expect(() => withImages(SHOWS_VALUES, PATH, ['a'])).toThrow(refusal);
});
