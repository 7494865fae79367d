import pLimit from 'p-limit';
import { Lab, podNetworkManifest } from '../lab/lab.js';
import { Operator } from '../lab/operator.js';
import * as byHand from './by-hand.js';
import { onLab, requireNodes, writeRoster } from './ground.js';
import { inTurn, machineCpuSeconds, seconds, type Suite } from './measure.js';

const MASTERS = [11, 12, 13];
const WORKERS = [21, 22];
const ALL = [...MASTERS, ...WORKERS];

/** From hosts that have nothing, and an empty download cache, to Nodes that are Ready on a pod network. */
export const stock: Suite = {
  rounds: 3,
  needsLab: true,
  async run(board, rounds) {
    for (let round = 0; round < rounds; round++) {
      const floors = async () => [await timeCreation(bare(1)), await timeCreation(bare(ALL.length))];
      const [[ours], [inOrder, atOnce]] = await inTurn(round, async () => [await timeCreation(withMuster)], floors);
      const work = 'Create 3 masters and 2 workers from stock hosts';
      board.add({ work, goal: 0.8, unit: 's' }, ours.taken, inOrder.taken);
      board.add({ work: `${work}, which the floor installs at once`, goal: 1.25, unit: 's' }, ours.taken, atOnce.taken);
      board.add({ work: `${work}: CPU time of all hosts and the operator`, unit: 's' }, ours.cpu, inOrder.cpu);
    }
  },
};

function timeCreation(create: (lab: Lab, operator: Operator) => Promise<unknown>) {
  const work = async (lab: Lab, operator: Operator) => {
    const before = machineCpuSeconds();
    const taken = await seconds(() => create(lab, operator));
    const cpu = machineCpuSeconds() - before;
    await requireNodes(lab, ALL);
    return { taken, cpu };
  };
  return onLab(ALL, work, { hosts: 'stock' });
}

function withMuster(lab: Lab, operator: Operator): Promise<unknown> {
  const addons = [{ name: 'network', manifest: podNetworkManifest }];
  writeRoster(operator, MASTERS, WORKERS, { settings: { ...lab.mirror.settings(), addons } });
  return operator.succeed('apply', '--yes');
}

function bare(installsAtOnce: number) {
  return async (lab: Lab) => {
    const limit = pLimit(installsAtOnce);
    await Promise.all(ALL.map((n) => limit(byHand.install, lab, n)));
    await byHand.create(lab, MASTERS, WORKERS, podNetworkManifest);
  };
}
