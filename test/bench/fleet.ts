import { setTimeout as sleep } from 'node:timers/promises';
import type { Operator } from '../cluster/operator.js';
import * as byHand from './by-hand.js';
import { CONNECT_TIMEOUT_SECONDS, onLab, requireNodes, settle, writeRoster } from './ground.js';
import { inTurn, range, seconds, type Suite } from './measure.js';
import type { Scoreboard } from './scoreboard.js';

const MASTERS = [11, 12, 13];
const WORKERS = range(21, 20);
const ALL = [...MASTERS, ...WORKERS];
const LOOKS = ['plan', 'status'];

/** Twenty workers join three masters, from fresh disks each time. Then muster looks at all 23. */
export const fleet: Suite = {
  rounds: 3,
  needsLab: true,
  run: (board, rounds) =>
    onLab(MASTERS, async (lab, operator) => {
      const apply = (workers: number[], ...args: string[]) => {
        writeRoster(operator, MASTERS, workers);
        return operator.succeed('apply', '--yes', ...args);
      };
      const timeJoin = async (join: () => Promise<unknown>) => {
        await lab.on(...WORKERS);
        await settle(lab);
        const taken = await seconds(join);
        await requireNodes(lab, ALL);
        return taken;
      };

      const ours = async (isLast: boolean) => {
        const taken = await timeJoin(() => apply(WORKERS));
        if (isLast) return taken;
        await apply([], '--allow-mass-removal');
        await lab.scrap(...WORKERS);
        return taken;
      };
      const floor = async () => {
        const taken = await timeJoin(() => byHand.joinBehindBalancers(lab, MASTERS, WORKERS));
        await lab.scrap(...WORKERS);
        await lab.kubectl(11, 'delete', 'nodes', ...WORKERS.map((n) => `h${n}`));
        // Those of the deleted Nodes would otherwise stay for a minute, and pass for the next round's.
        for (const n of WORKERS)
          await lab.kubectl(11, 'delete', 'pods', '-A', '--force', `--field-selector=spec.nodeName=h${n}`);
        return taken;
      };

      await apply([]);
      // Counted down to a round in which muster goes second, so that its workers are there to be looked at.
      for (let round = rounds; round > 0; round--) {
        const pair = await inTurn(round, () => ours(round === 1), floor);
        board.add({ work: 'Join 20 workers', goal: 1.25, unit: 's' }, ...pair);
      }
      await timeLooks(board, operator, rounds + 2);
    }),
};

async function timeLooks(board: Scoreboard, operator: Operator, rounds: number): Promise<void> {
  const { lab } = operator;
  const look = (command: string) => seconds(() => operator.succeed(command));
  const sshToAll = () => seconds(() => Promise.all(ALL.map((n) => byHand.ssh(lab, n, 'true'))));
  await settle(lab);

  const healthy = Object.fromEntries(LOOKS.map((command) => [command, [] as number[]]));
  for (let round = 0; round < rounds; round++) {
    for (const command of LOOKS) {
      const pair = await inTurn(round, () => look(command), sshToAll);
      board.add({ work: `\`${command}\` on 3+20`, goal: 2, unit: 's' }, ...pair);
      healthy[command].push(pair[0]);
    }
  }

  let dead = 0;
  for (const dying of [[13], WORKERS.slice(0, 10)]) {
    await lab.off(...dying);
    dead += dying.length;
    // The survivors may have a leader to elect.
    await sleep(5000);
    for (let round = 0; round < rounds; round++) {
      for (const command of LOOKS) {
        const work = `\`${command}\`, the extra time with ${dead} dead`;
        const extra = (await look(command)) - healthy[command][round];
        board.add({ work, goal: 1.5, unit: 's' }, extra, CONNECT_TIMEOUT_SECONDS);
      }
    }
  }
}
