import { availableParallelism, cpus } from 'node:os';
import { Argument, Command } from 'commander';
import { labProblem } from '../lab/lab.js';
import { fleet } from './fleet.js';
import { lifecycle } from './lifecycle.js';
import type { Suite } from './measure.js';
import { delay, narrow } from './network.js';
import { observing } from './observing.js';
import { offline, startup } from './offline.js';
import { record } from './record.js';
import { Scoreboard } from './scoreboard.js';
import { stock } from './stock.js';
import { upload } from './upload.js';

const suites: Record<string, Suite> = {
  lifecycle,
  stock,
  fleet,
  delay,
  narrow,
  startup,
  offline,
  observing,
  record,
  upload,
};

const program = new Command('npm run bench --')
  .description('Measures muster and its floor in the same run. docs/performance.md has the method.')
  .addArgument(new Argument('[suites...]', 'all of them by default').choices(Object.keys(suites)))
  .option('--rounds <n>', "instead of each suite's own number", Number)
  .parse();
const chosen = program.args.length > 0 ? program.args : Object.keys(suites);
const { rounds } = program.opts();
if (rounds !== undefined && !(Number.isInteger(rounds) && rounds > 0)) program.error('--rounds is 1 or more.');

const problem = chosen.some((name) => suites[name].needsLab) ? labProblem() : undefined;
const labless = Object.keys(suites).filter((name) => !suites[name].needsLab);
if (problem !== undefined) program.error(`${problem}\nThese suites need no lab: ${labless.join(' ')}`);

// Node reads these certificates at every start, which would pad `node -e 0` and flatter our ratios to it.
delete process.env.NODE_EXTRA_CA_CERTS;

const board = new Scoreboard();
try {
  for (const name of chosen) {
    console.error(`Measuring: ${name}`);
    await suites[name].run(board, rounds ?? suites[name].rounds);
  }
} finally {
  console.log(`\n${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
  console.log(board.render());
}
