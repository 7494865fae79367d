/**
 * Joins the compiled modules into the few files that bin/muster.js runs. Node takes longer to find and load hundreds of
 * small modules than to run a `status`.
 */
import { readFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

buildSync({
  entryPoints: ['dist/cli/main.js'],
  outdir: 'dist/linked',
  bundle: true,
  // What a command imports when it runs is still loaded only then.
  splitting: true,
  format: 'esm',
  platform: 'node',
  // zod is a hundred modules too, and every command needs it.
  external: Object.keys(dependencies).filter((name) => name !== 'zod'),
});
