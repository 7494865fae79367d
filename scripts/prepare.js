/**
 * Builds dist/, and makes `npm install --global git+URL` work.
 *
 * For a git URL, npm clones us, starts a second npm in the clone to fetch the build's tools, and then builds and packs.
 * Each of the two runs this script. The second inherits --global, so it fetches nothing, and replaces the folder that
 * the first is filling with a link to the clone, which is about to be deleted.
 *
 * Dependencies that were being unpacked into that folder would be lost with it. That is why package.json bundles one,
 * the smallest: npm unpacks a package that has a bundle before all others. A global install of such a package takes
 * every dependency for a required one, so package.json says again that ssh2's cpu-features, which needs a compiler, is
 * optional.
 */
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { cwd, env, platform } from 'node:process';

const run = (command) => execSync(command, { stdio: 'inherit' });
const isSecondNpm = env._PACOTE_NO_PREPARE_ !== undefined;
const lib = platform === 'win32' ? '' : 'lib';
const installed = join(env.npm_config_global_prefix ?? '', lib, 'node_modules', env.npm_package_name);

if (!isSecondNpm) {
  run('tsc && node scripts/link.js');
} else if (existsSync(installed) && realpathSync(installed) === cwd()) {
  unlinkSync(installed);
  mkdirSync(installed);
  run('npm ci --global=false --location=project --prefix=. --include=dev --ignore-scripts --no-audit');
}
