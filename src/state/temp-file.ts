import { rmSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { onExit } from 'signal-exit';

/** Gives `work` a temporary path beside `path`. The file is removed when `work` ends, or a signal ends the process. */
export async function withTempFile(path: string, work: (temp: string) => Promise<void>): Promise<void> {
  const temp = `${path}.${process.pid}.draft`;
  const unregister = onExit(() => rmSync(temp, { force: true }));
  try {
    await work(temp);
  } finally {
    await rm(temp, { force: true }).finally(unregister);
  }
}

/**
 * Temporary files whose process has ended. Call it before creating one: a file with this process's ID counts as
 * abandoned, because in a container every run has the same ID.
 */
export async function findAbandonedTempFiles(folder: string): Promise<string[]> {
  // A folder can be writable without being readable.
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
