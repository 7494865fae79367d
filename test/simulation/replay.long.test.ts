import { expect, it } from 'vitest';
import { EXIT } from '../../src/cli/exit.js';
import { fences, memberNames, nodes, tracesOn } from '../cluster/checks.js';
import { stage } from '../cluster/stage.js';
import { describeOnLab } from '../lab/describe-on-lab.js';
import { finalState } from './play.js';
import { chapters, historyUpTo } from './replays.js';

describeOnLab('the model and a real cluster', () => {
  const scene = stage([1, 2, 3, 4]);
  const exitCodes: number[] = [];

  it.each(chapters)('agree that $name', async (chapter) => {
    const { lab, operator } = scene;
    if (chapter === chapters[0]) operator.write({ masters: [1, 2, 3], workers: [4] });
    for (const event of chapter.events) {
      if (event.do === 'muster') {
        const args = event.command.replace(/\bh(\d)\b/g, (_, n) => lab.address(Number(n))).split(' ');
        exitCodes.push((await operator.muster(...args, '--yes')).exitCode);
      } else if (event.do === 'off' || event.do === 'on' || event.do === 'reinstall') {
        await lab[event.do](event.host);
      } else {
        throw new Error(`The lab cannot replay "${event.do}".`);
      }
    }

    const model = await finalState(historyUpTo(chapter));
    expect(exitCodes).toEqual(model.exits.map((exit) => EXIT[exit]));
    expect(Object.keys(await nodes(lab, 1)).sort()).toEqual(model.nodes);
    expect(await memberNames(lab, 1)).toEqual(model.members);
    expect(await fences(lab, 1)).toEqual(model.fences);
    for (const name of model.wiped) expect(await tracesOn(lab, Number(name.slice(1)))).toEqual([]);
  });
});
