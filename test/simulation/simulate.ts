// npm run simulate -- [HISTORIES] [SEED]
import { randomInt } from 'node:crypto';
import { inspect } from 'node:util';
import { explore } from './explore.js';

const [count = 100_000, seed = randomInt(2 ** 31)] = process.argv.slice(2).map(Number);
console.log(`Checking ${count} histories with the seed ${seed}.`);
const failure = await explore(seed, count);
if (failure) {
  console.error(`${failure.message}\n\n${inspect(failure.history, { depth: null, breakLength: 120 })}`);
  console.error(`\nThe seed ${seed} fails. To see it again, run: npm run simulate -- ${count} ${seed}`);
  process.exitCode = 1;
} else {
  console.log(`Every promise held, in ${Math.round(process.uptime())} s.`);
}
