import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { withLock } from './lock.js';
import { build } from './recipe/build.js';
import { installMissingTools, labProblem } from './requirements.js';

export const defaultKubernetes = '1.34.3';

export type Build = Readonly<{ kubernetes: string; rootfs: string; kubectl: string }>;

/** Makes this machine ready to run hosts with that version of Kubernetes, building them unless they are cached. */
export async function ensureBuild(kubernetes = defaultKubernetes): Promise<Build> {
  const problem = labProblem();
  if (problem !== undefined) throw new Error(problem);
  if (!/^1\.\d+\.\d+$/.test(kubernetes)) {
    throw new Error(`Expected a Kubernetes version such as ${defaultKubernetes}, not "${kubernetes}".`);
  }

  const cache = resolve(process.env.MUSTER_LAB_CACHE || '/var/tmp/muster-lab');
  const directory = join(cache, `${kubernetes}-${digestOfFolder(join(import.meta.dirname, 'recipe'))}`);

  await withLock(join(cache, 'tools.lock'), installMissingTools);
  await buildOnce(directory, `hosts for Kubernetes ${kubernetes}`, () => build(directory, kubernetes));
  return { kubernetes, rootfs: join(directory, 'rootfs'), kubectl: join(directory, 'kubernetes/bin/kubectl') };
}

/** Has `fill` fill the empty `directory`, unless it has done so before. Other processes wait for it. */
export async function buildOnce(directory: string, what: string, fill: () => Promise<void>): Promise<void> {
  const ready = join(directory, 'ready');
  await withLock(`${directory}.lock`, async () => {
    if (existsSync(ready)) return;
    console.error(`Building the lab's ${what} in ${directory}. This happens once.`);
    await execa`rm --recursive --force --one-file-system ${directory}`;
    await mkdir(directory);
    await fill();
    await writeFile(ready, '');
  });
}

export function digestOfFolder(recipe: string): string {
  const hash = createHash('sha256');
  for (const name of readdirSync(recipe, { recursive: true, encoding: 'utf8' }).sort()) {
    const path = join(recipe, name);
    if (statSync(path).isFile()) hash.update(`${name}\0`).update(readFileSync(path));
  }
  return hash.digest('hex').slice(0, 12);
}
