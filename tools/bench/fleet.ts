import { setTimeout as sleep } from 'node:timers/promises';
import { Operator } from '../lab/operator.js';
import { CONNECT_TIMEOUT_SECONDS, onLab, requireNodes, settle, writeRoster } from './ground.js';
import { inTurn, range, seconds, type Suite } from './measure.js';
import { Scoreboard } from './scoreboard.js';
import * as byHand from './by-hand.js';

const MASTERS = [11, 12, 13];
const WORKERS = range(21, 20);
const ALL = [...MASTERS, ...WORKERS];
const LOOKS = ['plan', 'status'];

/** Twenty workers join three masters, on a fresh lab each time. After its last join, muster looks at all 23. */
export const fleet: Suite = {
  rounds: 3,
  needsLab: true,
  async run(board, rounds) {
    for (let round = 0; round < rounds; round++) {
      const look = round === rounds - 1 ? (operator: Operator) => timeLooks(board, operator, rounds + 2) : undefined;
      const ours = () => timeJoin((operator) => apply(operator, WORKERS), look);
      const floor = () => timeJoin(({ lab }) => byHand.joinBehindBalancers(lab, MASTERS, WORKERS));
      board.add({ work: 'Join 20 workers', goal: 1.25, unit: 's' }, ...(await inTurn(round, ours, floor)));
    }
  },
};

type Work = (operator: Operator) => Promise<unknown>;

function timeJoin(join: Work, afterwards?: Work): Promise<number> {
  return onLab(MASTERS, async (lab, operator) => {
    await apply(operator, []);
    await lab.on(...WORKERS);
    await settle(lab);
    const taken = await seconds(() => join(operator));
    await requireNodes(lab, ALL);
    await afterwards?.(operator);
    return taken;
  });
}

function apply(operator: Operator, workers: number[]): Promise<unknown> {
  writeRoster(operator, MASTERS, workers);
  return operator.succeed('apply', '--yes');
}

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
