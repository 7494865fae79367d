import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { installPackages, isInstalled } from '../../tools/lab/requirements.js';
import type { Corpus } from './corpus.js';

/** Where Debian keeps the source of Go libraries. */
const GOPATH = '/usr/share/gocode';

/** The corpus as JSON, with the output that Go and Sprig give for each template. */
export async function renderInGo(corpus: Corpus): Promise<string> {
  if (!existsSync(join(GOPATH, 'src/github.com/Masterminds/sprig'))) {
    await installPackages(['golang-github-masterminds-sprig-dev']);
  }
  const options = { input: JSON.stringify(corpus), env: { GOPATH, GO111MODULE: 'off' } };
  return (await execa(await findOrInstallGo(), ['run', join(import.meta.dirname, 'go/main.go')], options)).stdout;
}

async function findOrInstallGo(): Promise<string> {
  if (isInstalled('go')) return 'go';
  const prefix = join(tmpdir(), 'muster-go');
  const go = join(prefix, 'bin/go');
  if (!existsSync(go)) await execa('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', 'go-nocgo']);
  return go;
}
