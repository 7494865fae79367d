import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import type { ClusterfileInputs } from '../src/clusterfile/read/inputs.js';
import { readClusterfile } from '../src/clusterfile/read/read.js';
import { checkCommandLines } from './cli/check-command-lines.js';

interface Workflow {
  readonly jobs: Record<string, { readonly steps: readonly { readonly run?: string }[] }>;
}

const examples = join(import.meta.dirname, '../examples');
const names = readdirSync(examples, { recursive: true, encoding: 'utf8' }).filter((name) =>
  statSync(join(examples, name)).isFile(),
);

const KINDS: readonly (readonly [RegExp, (path: string) => Promise<void> | void])[] = [
  [/^[^/]+\.yaml$/, checkClusterfile],
  [/^templated\/(Clusterfile|values\.yaml)$/, checkTemplate],
  [/^github-actions\.yml$/, checkWorkflow],
  [/^[^/]+\.(service|timer)$/, checkUnit],
];

it.each(names)('examples/%s is valid', async (name) => {
  const [, check] = KINDS.find(([pattern]) => pattern.test(name)) ?? expect.fail('Add a check for this kind of file.');
  await check(join(examples, name));
});

it.each(['muster plna', 'muster plan --no-such-flag', 'muster watch extra', 'muster apply --lock-timeout soon'])(
  'would notice %j in an example',
  (line) => expect(() => checkCommandLines(line)).toThrow(/^error: /),
);

async function checkClusterfile(path: string, inputs?: ClusterfileInputs): Promise<void> {
  expect(await readClusterfile(path, inputs)).toMatchObject({ warnings: [] });
}

async function checkTemplate(path: string): Promise<void> {
  const clusterfile = join(dirname(path), 'Clusterfile');
  await checkClusterfile(clusterfile, { values: [join(dirname(path), 'values.yaml')] });
  checkCommandLines(readFileSync(clusterfile, 'utf8'));
}

function checkWorkflow(path: string): void {
  const { jobs } = parse(readFileSync(path, 'utf8')) as Workflow;
  const scripts = Object.values(jobs).flatMap(({ steps }) => steps.map(({ run = '' }) => run));
  checkCommandLines(scripts.join('\n'));
}

function checkUnit(path: string): void {
  const lines = readFileSync(path, 'utf8').split('\n');
  const settings = lines.filter((line) => !/^(#|$)/.test(line));
  expect(settings[0]).toBe('[Unit]');
  for (const line of settings) expect(line).toMatch(/^(\[(Unit|Service|Timer|Install)\]$|[A-Z]\w+=\S)/);
  if (path.endsWith('.service')) checkCommandLines(settings.filter((line) => line.startsWith('Exec')).join('\n'));
}
