import { join } from 'node:path';
import { overSlowLink } from '../lab/slow-link.js';
import { onLab, settle, writeRoster } from './ground.js';
import { inTurn, range, seconds, type Suite } from './measure.js';
import { buildPatchImages, requireAndDelete } from './patch-image.js';

const ROUND_TRIP_MS = 100;
const FILE_SIZES = [...Array(9).fill(10e6), ...Array(100).fill(100e3)];
const BYTES = FILE_SIZES.reduce((sum, size) => sum + size);

/** The time that a delay adds to a command, against that delay: how many round trips it makes in sequence. */
export const delay: Suite = {
  rounds: 7,
  needsLab: true,
  run(board, rounds) {
    const hosts = [11, 12, 13, 21, 22];
    return onLab(hosts, async (lab, operator) => {
      writeRoster(operator, hosts.slice(0, 3), hosts.slice(3));
      await operator.succeed('apply', '--yes');
      await settle(lab);
      for (const round of range(0, rounds)) {
        for (const command of ['plan', 'status']) {
          const timeAt = (roundTripMs: number) => async () =>
            (await overSlowLink(operator, hosts, { roundTripMs }, () => seconds(() => operator.succeed(command))))
              .result;
          const [far, near] = await inTurn(round, timeAt(ROUND_TRIP_MS), timeAt(0));
          const work = `\`${command}\` on 3+2, the extra time at ${ROUND_TRIP_MS} ms`;
          board.add({ work, goal: 11, unit: 's' }, far - near, ROUND_TRIP_MS / 1000);
        }
      }
    });
  },
};

/** A patch image is added to a cluster of twenty. All that the operator sends counts. */
export const narrow: Suite = {
  rounds: 3,
  needsLab: true,
  run(board, rounds) {
    const hosts = [11, ...range(21, 19)];
    return onLab(hosts, async (lab, operator) => {
      const nextImage = await buildPatchImages(join(operator.folder, 'files'), FILE_SIZES);
      writeRoster(operator, hosts.slice(0, 1), hosts.slice(1));
      await operator.succeed('apply', '--yes');
      await settle(lab);
      for (let round = 0; round < rounds; round++) {
        writeRoster(operator, hosts.slice(0, 1), hosts.slice(1), { spec: { image: [await nextImage()] } });
        const apply = () => seconds(() => operator.succeed('apply', '--yes'));
        const { result, bytes } = await overSlowLink(operator, hosts, { megabits: 100 }, apply);
        await requireAndDelete(lab, hosts, BYTES);
        const work = 'Upload 100 MB to 20 hosts at 100 Mbit/s';
        board.add({ work: `${work}: over that link`, goal: 2, unit: 'MB' }, bytes / 1e6, BYTES / 1e6);
        board.add(
          { work: `${work}: against 20 copies`, goal: 1, unit: 's' },
          result,
          (hosts.length * BYTES * 8) / 100e6,
        );
      }
    });
  },
};
