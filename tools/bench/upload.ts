import { join } from 'node:path';
import { ImageStore } from '../../src/image/store.js';
import { imageCacheOf } from '../../src/state/folder.js';
import { Operator } from '../lab/operator.js';
import { sshOptions } from './by-hand.js';
import { onLab, settle, writeRoster } from './ground.js';
import { gaugeIn, inTurn, MEMORY_LIMIT_MB, range, seconds, type Suite } from './measure.js';
import { buildPatchImages, requireAndDelete, TARGET } from './patch-image.js';

const HOSTS = [11, 21, 22, 23, 24];
/** Shaped like a rootfs image: a few programs, and many small files. */
const FILE_SIZES = [...Array(9).fill(50e6), ...Array(500).fill(100e3)];

/** A patch image is added to a cluster of five. Its hosts lose their copies after each upload. */
export const upload: Suite = {
  rounds: 3,
  needsLab: true,
  run: (board, rounds) =>
    onLab(HOSTS, async (lab, operator) => {
      const files = join(operator.folder, 'files');
      const nextImage = await buildPatchImages(files, FILE_SIZES);
      writeRoster(operator, HOSTS.slice(0, 1), HOSTS.slice(1));
      await operator.succeed('apply', '--yes');
      await settle(lab);

      const checked = (send: () => Promise<number>) => async () => {
        const taken = await send();
        await requireAndDelete(lab, HOSTS, 500e6);
        return taken;
      };
      const pipe = `tar -c -C "$0" . | ssh "$@" 'mkdir -p ${TARGET} && tar -x -C ${TARGET}'`;
      const floor = () =>
        seconds(() =>
          Promise.all(HOSTS.map((n) => lab.run('sh', ['-c', pipe, files, ...sshOptions(lab), lab.address(n)]))),
        );

      const gauge = gaugeIn(operator.folder);
      Object.assign(operator.env, gauge.env);
      const cache = new ImageStore({ cacheFolder: imageCacheOf({ path: operator.home }) });
      const ours = async (isCached: boolean) => {
        const reference = await nextImage();
        if (isCached) await cache.unpack(await cache.inspect(reference, 'amd64'));
        writeRoster(operator, HOSTS.slice(0, 1), HOSTS.slice(1), { spec: { image: [reference] } });
        return timeUploads(operator);
      };
      const work = 'Upload 500 MB to 5 hosts';
      const addMemory = () =>
        board.add({ work: `${work}: memory`, goal: 1, unit: 'MB' }, gauge.read().megabytes, MEMORY_LIMIT_MB);

      // The first run also unpacks the image into the cache, so only its memory counts.
      await checked(() => ours(false))();
      addMemory();
      for (const round of range(0, rounds)) {
        board.add(
          { work, goal: 1.5, unit: 's' },
          ...(await inTurn(
            round,
            checked(() => ours(true)),
            checked(floor),
          )),
        );
        addMemory();
      }
    }),
};

/** From the start of the first upload step to the end of the last. */
async function timeUploads(operator: Operator): Promise<number> {
  const moments: number[] = [];
  const note = ({ kind }) => void (kind === 'upload' && moments.push(performance.now()));
  const { exitCode, all } = await operator.until(['apply', '--yes'], note, () => undefined);
  if (exitCode !== 0 || moments.length === 0) throw new Error(all);
  return (moments.at(-1) - moments[0]) / 1000;
}
