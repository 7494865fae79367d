import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { format } from 'prettier';
import { expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { clusterfileJsonSchema } from '../../scripts/clusterfile-schema.js';
import { MASTER, withSpec } from './samples.js';

const root = join(import.meta.dirname, '../..');
const validate = new Ajv({ allowUnionTypes: true }).compile(clusterfileJsonSchema());

it('is committed as it is generated (vitest --update rewrites it)', async () => {
  const text = await format(JSON.stringify(clusterfileJsonSchema()), { parser: 'json', printWidth: 120 });
  await expect(text).toMatchFileSnapshot(join(root, 'docs/clusterfile.schema.json'));
});

const examples = readdirSync(join(root, 'examples')).filter((name) => name.endsWith('.yaml'));

it.each(examples)('accepts examples/%s', (name) => {
  const documents = parseAllDocuments(readFileSync(join(root, 'examples', name), 'utf8'));
  expect(documents.flatMap((document) => (validate(document.toJS()) ? [] : validate.errors))).toEqual([]);
});

it('rejects a misspelt key', () => {
  validate(parse(withSpec('ssh: {pasword: x}', 'hosts:', MASTER)));
  expect(validate.errors?.[0]).toMatchObject({ instancePath: '/spec/ssh', params: { additionalProperty: 'pasword' } });
});
