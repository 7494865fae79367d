import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it } from 'vitest';
import { scratch } from '../state/fixtures.js';

/** npm passes its own settings on to what it runs, and a stranger's shell has none of them. */
const strangerEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))/.test(name)),
);

it('installs from a packed tarball with no compiler, and runs outside the checkout', { timeout: 600_000 }, async () => {
  const [packed, prefix, cwd] = [scratch(), scratch(), scratch()];
  await execa('npm', ['pack', '--ignore-scripts', '--pack-destination', packed], {
    cwd: join(import.meta.dirname, '../..'),
  });
  const stranger = { cwd, extendEnv: false, env: { ...strangerEnv, CC: 'false', CXX: 'false', MUSTER_HOME: cwd } };
  const tarball = join(packed, readdirSync(packed)[0]);
  await execa('npm', ['install', '--global', '--prefix', prefix, '--prefer-offline', '--no-audit', tarball], stranger);

  const muster = (...args: string[]) => execa(join(prefix, 'bin/muster'), args, stranger);
  await muster('gen', 'unused.invalid/image:1', '--masters', '127.0.0.1:1', '-o', 'Clusterfile');
  expect(JSON.parse((await muster('plan', '--offline', '--json')).stdout).steps).toMatchObject([{ kind: 'init' }]);
  // Nothing listens there, which takes the SSH library to find out.
  expect((await muster('plan')).stdout).toMatch(/127\.0\.0\.1 +blocked/);

  const installed = join(prefix, 'lib/node_modules/muster-k8s');
  expect(existsSync(join(installed, 'src/host/scripts/wipe.sh'))).toBe(true);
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
