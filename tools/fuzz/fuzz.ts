import { mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Argument, Command } from 'commander';
import { execaNode } from 'execa';
import { targets } from './targets.js';

const HEAP_MB = 512;
const SECONDS_AN_INPUT = 10;

const program = new Command('npm run fuzz --')
  .description(`Feeds our parsers broken input, with ${SECONDS_AN_INPUT} s and ${HEAP_MB} MB of heap for each.`)
  .addArgument(new Argument('[targets...]', 'all of them by default').choices(Object.keys(targets)))
  .option('--inputs <n>', 'for each target', '10000')
  .option('--seed <text>', 'the same seed gives the same inputs', String(Date.now()))
  .parse();
const { inputs, seed } = program.opts();
if (!/^[1-9]\d*$/.test(inputs)) program.error('--inputs is 1 or more.');

console.log(`Seed ${seed}`);
for (const name of program.args.length > 0 ? program.args : Object.keys(targets)) {
  const scratch = mkdtempSync(join(tmpdir(), 'muster-fuzz-'));
  const input = join(scratch, 'input');
  writeFileSync(input, '');
  const feeding = execaNode(join(import.meta.dirname, 'feed.ts'), [name, seed, inputs, scratch], {
    nodeOptions: ['--import=tsx', `--max-old-space-size=${HEAP_MB}`],
    stdio: 'inherit',
    reject: false,
  });
  const isStuck = () => Date.now() - statSync(input).mtimeMs > SECONDS_AN_INPUT * 1000;
  const watchdog = setInterval(() => isStuck() && feeding.kill('SIGKILL'), 500);
  const { failed, signal } = await feeding;
  clearInterval(watchdog);
  if (failed) {
    console.log(`${name} ${signal === 'SIGKILL' ? 'ran out of time' : 'failed'} on ${input}`);
    process.exitCode = 1;
  } else rmSync(scratch, { recursive: true });
}
