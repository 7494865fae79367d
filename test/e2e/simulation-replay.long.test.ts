import { expect, it } from 'vitest';
import { EXIT } from '../../src/cli/exit.js';
import { finalState } from '../simulation/play.js';
import { historyUpTo, replays } from '../simulation/replays.js';
import { fences, memberNames, nodes, tracesOn } from './support/checks.js';
import { describeOnLab } from './support/describe-on-lab.js';
import { stage } from './support/stage.js';

/** The model's h1 is the lab's h11. */
const onLab = (n: number | string) => 10 + Number(n);
const namesOnLab = (names: string[]) => names.map((name) => `h${onLab(name.slice(1))}`);

describeOnLab('the model and a real cluster', () => {
  const scene = stage([11, 12, 13, 14], { name: 'replay' });
  const exitCodes: number[] = [];

  it.each(replays)('agree that $name', async (replay) => {
    const { lab, operator } = scene;
    if (replay === replays[0]) operator.write({ masters: [11, 12, 13], workers: [14] });
    for (const event of replay.events) {
      if (event.do === 'muster') {
        const args = event.command.replace(/\bh(\d)\b/g, (_, n) => lab.address(onLab(n))).split(' ');
        exitCodes.push((await operator.muster(...args, '--yes')).exitCode);
      } else if (event.do === 'off' || event.do === 'on' || event.do === 'reinstall') {
        await lab[event.do](onLab(event.host));
      } else {
        throw new Error(`The lab cannot replay "${event.do}".`);
      }
    }

    const model = await finalState(historyUpTo(replay));
    expect(exitCodes).toEqual(model.exits.map((exit) => EXIT[exit]));
    expect(Object.keys(await nodes(lab, 11)).sort()).toEqual(namesOnLab(model.nodes));
    expect(await memberNames(lab, 11)).toEqual(namesOnLab(model.members));
    expect(await fences(lab, 11)).toEqual(namesOnLab(model.fences));
    for (const name of model.wiped) expect(await tracesOn(lab, onLab(name.slice(1)))).toEqual([]);
  });
});
