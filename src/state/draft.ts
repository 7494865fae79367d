import { rmSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { onExit } from 'signal-exit';

/** Lends `work` a name beside `path`. A file of that name is removed when the work ends, or a signal ends the process. */
export async function withDraft(path: string, work: (draft: string) => Promise<void>): Promise<void> {
  const draft = `${path}.${process.pid}.draft`;
  const unregister = onExit(() => rmSync(draft, { force: true }));
  try {
    await work(draft);
  } finally {
    await rm(draft, { force: true }).finally(unregister);
  }
}

/** Drafts whose process has ended. Call it before making one: in a container, an earlier run had this run's ID. */
export async function findAbandonedDrafts(folder: string): Promise<string[]> {
  // A folder may take files without listing them.
  const names = await readdir(folder).catch(() => []);
  return names.flatMap((name) => {
    const pid = Number(/\.([1-9]\d*)\.draft$/.exec(name)?.[1] ?? 0);
    return pid === process.pid || (pid > 0 && !isRunning(pid)) ? [join(folder, name)] : [];
  });
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
