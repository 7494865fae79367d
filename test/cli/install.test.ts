import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { scratch } from '../state/fixtures.js';

const CHECKOUT = join(import.meta.dirname, '../..');

/** npm passes its own settings and our tools on to what it runs, and a stranger's shell has none of them. */
const strangerEnv = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|GIT_)/.test(name))),
  PATH: process.env.PATH?.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':'),
  CC: 'false',
  CXX: 'false',
};

async function tarball() {
  const folder = scratch();
  await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', folder], { cwd: CHECKOUT });
  return join(folder, readdirSync(folder)[0]);
}

/** Of the working tree as it stands, committed or not. */
async function gitUrl() {
  const folder = scratch();
  for (const name of readdirSync(CHECKOUT).filter((each) => !['.git', 'node_modules', 'dist'].includes(each)))
    cpSync(join(CHECKOUT, name), join(folder, name), { recursive: true });
  const env = { ...strangerEnv, GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = (...args: string[]) => execa('git', args, { cwd: folder, extendEnv: false, env });
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--message', 'All');
  return `git+${pathToFileURL(folder)}`;
}

describe('npm install --global, with no compiler', { timeout: 600_000 }, () => {
  it.each([
    ['a packed tarball', tarball],
    ['a git URL', gitUrl],
  ])('gives a muster that runs outside the checkout, from %s', async (_, source) => {
    const [prefix, cache, cwd] = [scratch(), scratch(), scratch()];
    const stranger = { cwd, extendEnv: false, env: { ...strangerEnv, npm_config_cache: cache, MUSTER_HOME: cwd } };
    await execa('npm', ['install', '--global', '--prefix', prefix, await source()], stranger);
    // npm clones into its cache, and nothing may be left that points there.
    rmSync(cache, { recursive: true });

    const muster = (...args: string[]) => execa(join(prefix, 'bin/muster'), args, stranger);
    await muster('gen', 'unused.invalid/image:1', '--masters', '127.0.0.1:1', '-o', 'Clusterfile');
    expect(JSON.parse((await muster('plan', '--offline', '--json')).stdout).steps).toMatchObject([{ kind: 'init' }]);
    // Nothing listens there, which takes the SSH library to find out.
    expect((await muster('plan')).stdout).toMatch(/127\.0\.0\.1 +blocked/);

    // It fails if any dependency is missing.
    await execa('npm', ['ls', '--global', '--all', '--prefix', prefix], stranger);
    const installed = join(prefix, 'lib/node_modules/muster-k8s');
    expect(existsSync(join(installed, 'src/host/scripts/wipe.sh'))).toBe(true);
    expect(existsSync(join(installed, 'node_modules/typescript'))).toBe(false);
    expect(readdirSync(installed).sort()).toEqual([
      'LICENSE',
      'README.md',
      'bin',
      'dist',
      'node_modules',
      'package.json',
      'src',
    ]);
  });
});
