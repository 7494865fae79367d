import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { archiveOf, packLayer, writeLayout } from '../lab/images/layout.js';
import { Lab } from '../lab/lab.js';

/** Where a host has the image's files. */
export const TARGET = '/var/lib/sealos/data/lab/rootfs';

/** Fills the folder with random files of these sizes. Each call of the result gives the path of another image that has them. */
export async function buildPatchImages(folder: string, sizes: number[]): Promise<() => Promise<string>> {
  mkdirSync(folder);
  sizes.forEach((size, index) => writeFileSync(join(folder, `file-${index}`), randomBytes(size)));
  const layer = await packLayer(folder, `${folder}.layer`);
  let count = 0;
  return async () => {
    const layout = `${folder}-${++count}`;
    await writeLayout(layout, { Labels: { 'sealos.io.type': 'patch', edition: String(count) } }, [layer]);
    return archiveOf(layout);
  };
}

/** An upload counts only if every host has all of it. They then lose their copies, for the next one. */
export async function requireAndDelete(lab: Lab, hosts: number[], bytes: number): Promise<void> {
  for (const n of hosts) {
    const { stdout } = await lab.sh(n, `cat ${TARGET}/* | wc -c; rm -r ${TARGET}`);
    if (Number(stdout) !== bytes) throw new Error(`h${n} lacks files.`);
  }
}
