/**
 * Joins the compiled modules into the few files that bin/muster.js runs. Node takes longer to find and load hundreds of
 * small modules than to run a `status`.
 */
import { readFileSync, rmSync } from 'node:fs';
import { buildSync } from 'esbuild';

/** Packages of many modules, which every command needs. */
const LINKED = ['chalk', 'commander', 'semver', 'yaml', 'zod'];

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// The chunks are named by their content, so those of an earlier build would stay.
rmSync('dist/linked', { recursive: true, force: true });
buildSync({
  entryPoints: ['dist/cli/main.js'],
  outdir: 'dist/linked',
  bundle: true,
  // What a command imports when it runs is still loaded only then.
  splitting: true,
  // Less text to parse. Names stay, for stack traces.
  minifyWhitespace: true,
  format: 'esm',
  platform: 'node',
  external: Object.keys(dependencies).filter((name) => !LINKED.includes(name)),
  // For the CommonJS packages among them.
  banner: { js: "import { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);" },
});
