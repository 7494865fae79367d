import chalk from 'chalk';
import { Lab, labProblem } from './lab.js';
import { MUSTER, Operator } from './operator.js';

const problem = labProblem();
if (problem !== undefined) {
  console.error(problem);
  process.exit(1);
}

const tell = (text: string) => console.log(`\n${chalk.bold.cyan(`# ${text}`)}`);

tell('Booting six hosts on a sealed network. The first time, building them takes a minute or two.');
const lab = await Lab.start({ name: 'demo' });
const operator = new Operator(lab);

async function muster(...args: string[]) {
  console.log(chalk.bold(`$ muster ${args.join(' ')}`));
  await lab.run(process.execPath, [MUSTER, ...args], { cwd: operator.folder, env: operator.env, stdio: 'inherit' });
}

try {
  await lab.on(11, 12, 13, 14, 21, 22);

  tell('Three masters and two workers, each with a password of its own.');
  operator.write({ masters: [11, 12, 13], workers: [21, 22] });
  await muster('apply', '--yes');

  tell('The first master loses power.');
  await lab.off(11);
  await muster('status');

  tell('It leaves the Clusterfile, password and all. muster does not guess that it is dead for good.');
  operator.write({ masters: [12, 13], workers: [21, 22] });
  await muster('plan');

  tell('We give our word that it is off.');
  await muster('node', 'remove', 'h11', '--force', '--yes');

  tell('Another master joins.');
  operator.write({ masters: [12, 13, 14], workers: [21, 22] });
  await muster('apply', '--yes');
  await muster('status');

  tell('And what the cluster itself says.');
  console.log(await lab.kubectl(14, 'get', 'nodes'));
  console.log(await lab.etcdctl(14, 'member', 'list'));
} finally {
  await lab.down();
  operator.leave();
}
