// npm run simulate -- [HISTORIES] [SEED]
// npm run simulate -- --mutants
import { randomInt } from 'node:crypto';
import { inspect } from 'node:util';
import { messageOf } from '../../src/model/problem.js';
import { explore } from './explore.js';
import { mutants } from './mutants.js';

const given = process.argv.slice(2);
if (given.length === 1 && given[0] === '--mutants') {
  await killMutants();
} else if (given.length <= 2 && given.every((word) => /^\d+$/.test(word))) {
  await checkHistories(...given.map(Number));
} else {
  console.error('Usage: npm run simulate -- [HISTORIES] [SEED], or: npm run simulate -- --mutants');
  process.exitCode = 2;
}

async function checkHistories(count = 100_000, seed = randomInt(2 ** 31)) {
  console.log(`Checking ${count} histories with the seed ${seed}.`);
  const failure = await explore(seed, count);
  if (!failure) return console.log(`Every promise held, in ${Math.round(process.uptime())} s.`);
  console.error(`${failure.message}\n\n${inspect(failure.history, { depth: null, breakLength: 120 })}`);
  console.error(`\nThe seed ${seed} fails. To see it again, run: npm run simulate -- ${count} ${seed}`);
  process.exitCode = 1;
}

async function killMutants() {
  const planted = await (await import('./mutant-loader.js')).plantMutants();
  let caught = 0;
  for (const mutant of mutants) {
    try {
      console.log(`✓ ${mutant.bug}\n    ${await planted.kill(mutant)}`);
      caught++;
    } catch (error) {
      console.log(`✗ ${mutant.bug}\n    ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
  await planted.close();
  console.log(`\n${caught} of ${mutants.length} planted bugs were caught.`);
}
