import chalk from 'chalk';
import { callService, Lab, labProblem, podNetworkManifest } from './lab.js';
import { MUSTER, Operator } from './operator.js';

const problem = labProblem();
if (problem !== undefined) {
  console.error(problem);
  process.exit(1);
}

const tell = (text: string) => console.log(`\n${chalk.bold.cyan(`# ${text}`)}`);

tell('Booting six stock hosts on a sealed network. The first time, building them takes a few minutes.');
const lab = await Lab.start({ name: 'demo', hosts: 'stock' });
const operator = new Operator(lab);
const settings = {
  ...lab.mirror.settings(),
  apiVip: { address: lab.address(100) },
  addons: [{ name: 'lab-network', manifest: podNetworkManifest }],
};

async function muster(...args: string[]) {
  console.log(chalk.bold(`$ muster ${args.join(' ')}`));
  await lab.run(process.execPath, [MUSTER, ...args], { cwd: operator.folder, env: operator.env, stdio: 'inherit' });
}

try {
  await lab.on(11, 12, 13, 14, 21, 22);

  tell('Three masters and two workers, with nothing on them but sshd.');
  operator.write({ masters: [11, 12, 13], workers: [21, 22], settings });
  await muster('apply', '--yes');

  tell('The first master loses power.');
  await lab.off(11);
  await muster('status');

  tell('It leaves the Clusterfile, password and all. muster does not guess that it is dead for good.');
  operator.write({ masters: [12, 13], workers: [21, 22], settings });
  await muster('plan');

  tell('It is off for good, so it is removed by force.');
  await muster('node', 'remove', 'h11', '--force', '--yes');

  tell('Another master joins.');
  operator.write({ masters: [12, 13, 14], workers: [21, 22], settings });
  await muster('apply', '--yes');
  await muster('status');

  tell('And what the cluster itself says.');
  console.log(await lab.kubectl(14, 'get', 'nodes'));
  console.log(await lab.etcdctl(14, 'member', 'list'));
  console.log(await callService(lab, { master: 14, from: 21, to: 22 }));
} finally {
  await lab.down();
  operator.leave();
}
