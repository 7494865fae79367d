import { createHash } from 'node:crypto';
import { chmod, cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

export type Image = Readonly<{
  name: string;
  entrypoint?: string[];
  /** Each path in the image, with the file or folder to copy there. */
  files: Record<string, string>;
}>;

// Memory is plentiful and CPU is not, so Go programs collect garbage half as often.
const environment = ['PATH=/usr/local/bin:/usr/sbin:/bin', 'GOGC=200'];

/** Writes a one-layer image into `directory`, in the format of `docker save`. */
export async function writeImageArchive(directory: string, image: Image): Promise<void> {
  const work = await mkdtemp(join(directory, 'image-'));
  const tree = join(work, 'tree');
  await mkdir(join(tree, 'tmp'), { recursive: true });
  await chmod(join(tree, 'tmp'), 0o1777);
  for (const [path, source] of Object.entries(image.files)) {
    await cp(source, join(tree, path), { recursive: true, dereference: true });
  }
  await execa({ cwd: work })`tar --create --file layer.tar --directory tree .`;

  const layer = createHash('sha256').update(await readFile(join(work, 'layer.tar')));
  const config = {
    architecture: 'amd64',
    os: 'linux',
    config: { Entrypoint: image.entrypoint, Env: environment },
    rootfs: { type: 'layers', diff_ids: [`sha256:${layer.digest('hex')}`] },
  };
  const manifest = [{ Config: 'config.json', RepoTags: [image.name], Layers: ['layer.tar'] }];
  await writeFile(join(work, 'config.json'), JSON.stringify(config));
  await writeFile(join(work, 'manifest.json'), JSON.stringify(manifest));

  await execa({ cwd: work })`tar --create --file ${work}.tar layer.tar config.json manifest.json`;
  await rm(work, { recursive: true });
}
