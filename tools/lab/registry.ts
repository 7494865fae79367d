import { readFileSync } from 'node:fs';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import type { Builds } from './builds.js';
import { withLock } from './lock.js';
import type { LabOptions } from './options.js';
import { labsDirectory, Site } from './site.js';
import { tearDown } from './teardown.js';

/** A lab without an owner lasts until it is taken down. */
export type LabRecord = Builds & Readonly<{ options?: LabOptions; owner?: Owner }>;

/** Process IDs are reused, but not with the same start time. */
type Owner = Readonly<{ pid: number; startTime: string | undefined }>;

const lockFile = '/run/lock/muster-lab.lock';

export function thisProcess(): Owner {
  return { pid: process.pid, startTime: startTimeOf(process.pid) };
}

export async function register(site: Site, record: LabRecord): Promise<void> {
  await withLock(lockFile, async () => {
    await mkdir(labsDirectory, { recursive: true });
    await mkdir(site.directory, { mode: 0o700 });
    await writeFile(site.record, JSON.stringify(record));
  });
}

export function readRecord(site: Site): LabRecord | undefined {
  try {
    return JSON.parse(readFileSync(site.record, 'utf8'));
  } catch {
    return undefined;
  }
}

/** Tears down every lab whose owner has died. */
export async function sweep(): Promise<void> {
  await withLock(lockFile, async () => {
    const names = await readdir(labsDirectory).catch(() => []);
    for (const site of names.map((name) => new Site(name))) {
      if (isAbandoned(readRecord(site))) await tearDown(site);
    }
  });
}

function isAbandoned(record: LabRecord | undefined): boolean {
  if (record === undefined) return true;
  return record.owner !== undefined && startTimeOf(record.owner.pid) !== record.owner.startTime;
}

function startTimeOf(pid: number): string | undefined {
  try {
    // The fields follow the program's name, which may itself hold spaces and brackets.
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch {
    return undefined;
  }
}
