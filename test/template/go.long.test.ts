import { existsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { corpus, CORPUS_PATH } from './corpus.js';

async function findOrInstallGo(): Promise<string> {
  if (!(await execa('go', ['version'], { reject: false })).failed) return 'go';
  const prefix = join(tmpdir(), 'muster-go');
  const go = join(prefix, 'bin/go');
  if (!existsSync(go)) await execa('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', 'go-nocgo']);
  return go;
}

// To add a case, write its template into corpus.json, run this with UPDATE_CORPUS=1, and format the file.
it('holds what Go writes for each case', async () => {
  const program = join(import.meta.dirname, 'go/main.go');
  const { stdout } = await execa(await findOrInstallGo(), ['run', program], { inputFile: CORPUS_PATH });
  if (process.env.UPDATE_CORPUS) writeFileSync(CORPUS_PATH, stdout);
  expect(JSON.parse(stdout)).toEqual(corpus);
});
