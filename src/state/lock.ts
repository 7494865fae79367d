import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import type { RunHeader } from '../model/event.js';
import { heldBy } from '../model/lock-holder.js';
import { isRunning } from './draft.js';
import { makePrivateFolder, PRIVATE_FILE, readIfPresent, unlessMissing } from './files.js';

export interface Lock {
  /** Fires when a holder that gives way is asked to. */
  readonly wanted: AbortSignal;
  /** Tells those who find it held how far we are. */
  setStep(step: string): void;
  release(): Promise<void>;
}

const claimSchema = z.looseObject({
  who: z.string(),
  command: z.string(),
  since: z.string(),
  machine: z.string(),
  pid: z.int().positive(),
  /** Tells this process from a later one with the same ID. */
  started: z.string().optional(),
  givesWay: z.boolean(),
  step: z.string().optional(),
});

type Claim = z.infer<typeof claimSchema>;

const HEARTBEAT_MS = 250;
/** A process on another machine cannot be asked, so its claim ends when its heartbeat has. */
const SILENCE_MS = 15_000;
const GIVE_WAY_MS = 30_000;
const TIE_MS = 500;

/**
 * Each contender writes a claim of its own and then looks for others, so two can never both find none. A dead
 * process's claim counts for nothing, which is why there is no command to unlock. proper-lockfile would not do: it
 * names no holder, cannot ask one to give way, and waits out a stale time after a kill.
 */
export async function acquireLock(folder: string, header: RunHeader, givesWay = false): Promise<Lock> {
  const path = join(folder, `${randomUUID()}.json`);
  const since = new Date().toISOString();
  const claim: Claim = { ...header, since, machine: hostname(), pid: process.pid, started: startOf('self'), givesWay };
  await makePrivateFolder(folder);

  for (const began = Date.now(); ; await sleep(20 + Math.random() * 80)) {
    await writeClaim(path, claim);
    const rivals = await liveRivals(folder, path);
    const [rival] = rivals;
    if (!rival) return hold(folder, path, claim);

    // A claim that is left standing is how a holder that gives way learns that it should.
    const willGiveWay = !givesWay && rivals.every((other) => other.givesWay);
    const tired = Date.now() - began > (willGiveWay ? GIVE_WAY_MS : TIE_MS);
    if (tired || !willGiveWay) await rm(path);
    if (tired) throw heldBy(rival);
  }
}

function hold(folder: string, path: string, claim: Claim): Lock {
  const wanted = new AbortController();
  let step: string | undefined;
  let beating = Promise.resolve();
  const beat = async (): Promise<void> => {
    await writeClaim(path, { ...claim, step });
    if (claim.givesWay && (await liveRivals(folder, path)).some((rival) => !rival.givesWay)) wanted.abort();
  };
  // A beat that fails is made up for by the next.
  const timer = setInterval(() => void (beating = beating.then(beat).catch(() => undefined)), HEARTBEAT_MS).unref();
  return {
    wanted: wanted.signal,
    setStep: (text) => (step = text),
    release: async () => {
      clearInterval(timer);
      await beating;
      await rm(path, { force: true });
    },
  };
}

async function writeClaim(path: string, claim: Claim): Promise<void> {
  await writeFile(`${path}.draft`, JSON.stringify(claim), { mode: PRIVATE_FILE });
  await rename(`${path}.draft`, path);
}

async function liveRivals(folder: string, ownPath: string): Promise<Claim[]> {
  const rivals: Claim[] = [];
  for (const path of (await readdir(folder)).map((file) => join(folder, file))) {
    if (path === ownPath || !path.endsWith('.json')) continue;
    const claim = parseClaim(await readIfPresent(path));
    if (claim === 'withdrawn') continue;
    if (claim !== 'torn' && (await isLive(claim, path))) rivals.push(claim);
    else await rm(path, { force: true });
  }
  return rivals;
}

/** Claims arrive by rename, so only a power cut, which also ended its process, can tear one. */
function parseClaim(text: string | undefined): Claim | 'withdrawn' | 'torn' {
  try {
    return text === undefined ? 'withdrawn' : claimSchema.parse(JSON.parse(text));
  } catch {
    return 'torn';
  }
}

async function isLive(claim: Claim, path: string): Promise<boolean> {
  if (claim.machine === hostname() && claim.started !== undefined) return startOf(claim.pid) === claim.started;
  if (claim.machine === hostname() && !isRunning(claim.pid)) return false;
  const heartbeat = (await unlessMissing(stat(path)))?.mtimeMs ?? Date.now();
  return Date.now() - heartbeat < SILENCE_MS;
}

/** On Linux, the boot and the tick at which a running process began. */
function startOf(pid: number | 'self'): string | undefined {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = line.slice(line.lastIndexOf(')') + 2).split(' ');
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    return fields[0] === 'Z' ? undefined : `${boot}/${fields[19]}`;
  } catch {
    return undefined;
  }
}
