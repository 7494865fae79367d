import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, it } from 'vitest';
import { folderWith } from './folder.js';
import { MASTER, withSpec } from './samples.js';

it('keeps the yaml library from printing a password when its debug variables are set', async () => {
  const path = folderWith({ Clusterfile: withSpec('ssh: {passwd: S3CRET}', 'hosts:', MASTER) })('Clusterfile');
  const env = { LOG_TOKENS: '1', LOG_STREAM: '1' };
  const { all } = await execaNode(join(import.meta.dirname, '../../bin/muster.js'), ['validate', '-f', path], {
    env,
    all: true,
  });
  expect(all).not.toContain('S3CRET');
});
