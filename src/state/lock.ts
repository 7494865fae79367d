import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import type { RunHeader } from '../model/event.js';
import { heldBy } from '../model/lock-holder.js';
import type { ActiveRun } from '../model/status.js';
import { ignoreMissing } from '../util/error-code.js';
import { makePrivateFolder, PRIVATE_FILE, readIfPresent } from './files.js';
import { isRunning } from './temp-file.js';

export interface Lock {
  /** Fires when another run is waiting for this lock, if the holder is preemptible. */
  readonly wanted: AbortSignal;
  /** Sets the step that is shown to anyone who finds the lock held. */
  setStep(step: string | undefined): void;
  release(): Promise<void>;
}

const lockFileSchema = z.looseObject({
  who: z.string(),
  command: z.string(),
  since: z.string(),
  machine: z.string(),
  pid: z.int().positive(),
  /** Tells this process from a later one with the same ID. */
  started: z.string().optional(),
  /** The holder is preemptible, as `watch` is. */
  givesWay: z.boolean(),
  step: z.string().optional(),
});

type LockFile = z.infer<typeof lockFileSchema>;

const HEARTBEAT_MS = 250;
/** A process on another machine cannot be checked, so its lock file expires after this long without a heartbeat. */
const EXPIRY_MS = 15_000;
const PREEMPT_MS = 30_000;
const TIE_MS = 500;

/**
 * Each contender writes its own lock file and then looks for others, so two can never both find none. The file of a
 * dead process is ignored, which is why there is no command to unlock.
 *
 * This is our own code because proper-lockfile does not name the holder, cannot preempt it, and makes the next run wait
 * for a timeout after a kill.
 */
export async function acquireLock(folder: string, header: RunHeader, preemptible = false): Promise<Lock> {
  const path = join(folder, `${randomUUID()}.json`);
  const since = new Date().toISOString();
  const lockFile: LockFile = {
    ...header,
    since,
    machine: hostname(),
    pid: process.pid,
    started: processStartTime('self'),
    givesWay: preemptible,
  };
  await makePrivateFolder(folder);

  for (const began = Date.now(); ; await sleep(20 + Math.random() * 80)) {
    await writeLockFile(path, lockFile);
    const others = await findOtherHolders(folder, path);
    const [holder] = others;
    if (!holder) return hold(folder, path, lockFile);

    // Our file stays in place while we wait, because that is how a preemptible holder learns that it should release.
    const canPreempt = !preemptible && others.every((other) => other.givesWay);
    const timedOut = Date.now() - began > (canPreempt ? PREEMPT_MS : TIE_MS);
    if (timedOut || !canPreempt) await rm(path);
    if (timedOut) throw heldBy(holder);
  }
}

/** The run that holds the lock, for a command that takes none. It writes nothing. */
export async function readLockHolder(folder: string): Promise<ActiveRun | undefined> {
  for (const file of (await readdir(folder).catch(ignoreMissing)) ?? []) {
    const path = join(folder, file);
    const lockFile = file.endsWith('.json') ? parseLockFile(await readIfPresent(path)) : 'missing';
    if (typeof lockFile !== 'string' && (await isLive(lockFile, path))) return lockFile;
  }
  return undefined;
}

function hold(folder: string, path: string, lockFile: LockFile): Lock {
  const wanted = new AbortController();
  let step: string | undefined;
  let lastHeartbeat = Promise.resolve();
  const heartbeat = async (): Promise<void> => {
    await writeLockFile(path, { ...lockFile, step });
    if (lockFile.givesWay && (await findOtherHolders(folder, path)).some((holder) => !holder.givesWay)) wanted.abort();
  };
  // A failed heartbeat is ignored: the next one follows shortly.
  const timer = setInterval(
    () => void (lastHeartbeat = lastHeartbeat.then(heartbeat).catch(() => undefined)),
    HEARTBEAT_MS,
  ).unref();
  return {
    wanted: wanted.signal,
    setStep: (text) => (step = text),
    release: async () => {
      clearInterval(timer);
      await lastHeartbeat;
      await rm(path, { force: true });
    },
  };
}

async function writeLockFile(path: string, lockFile: LockFile): Promise<void> {
  await writeFile(`${path}.draft`, JSON.stringify(lockFile), { mode: PRIVATE_FILE });
  await rename(`${path}.draft`, path);
}

async function findOtherHolders(folder: string, ownPath: string): Promise<LockFile[]> {
  const others: LockFile[] = [];
  for (const path of (await readdir(folder)).map((file) => join(folder, file))) {
    if (path === ownPath || !path.endsWith('.json')) continue;
    const lockFile = parseLockFile(await readIfPresent(path));
    if (lockFile === 'missing') continue;
    if (lockFile !== 'damaged' && (await isLive(lockFile, path))) others.push(lockFile);
    else await rm(path, { force: true });
  }
  return others;
}

/** Lock files are written by rename, so only a power cut can damage one, and that also ended its process. */
function parseLockFile(text: string | undefined): LockFile | 'missing' | 'damaged' {
  try {
    return text === undefined ? 'missing' : lockFileSchema.parse(JSON.parse(text));
  } catch {
    return 'damaged';
  }
}

async function isLive(lockFile: LockFile, path: string): Promise<boolean> {
  if (lockFile.machine === hostname() && lockFile.started !== undefined)
    return processStartTime(lockFile.pid) === lockFile.started;
  if (lockFile.machine === hostname() && !isRunning(lockFile.pid)) return false;
  const heartbeat = (await stat(path).catch(ignoreMissing))?.mtimeMs ?? Date.now();
  return Date.now() - heartbeat < EXPIRY_MS;
}

/** On Linux, the boot ID and the clock tick at which a running process started. */
function processStartTime(pid: number | 'self'): string | undefined {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = line.slice(line.lastIndexOf(')') + 2).split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return fields[0] === 'Z' ? undefined : `${boot}/${fields[19]}`;
  } catch {
    return undefined;
  }
}
