import { setTimeout as sleep } from 'node:timers/promises';

const PAUSES_MS = [100, 200, 400, 800, 1600];

/** A busy sshd hangs up on newcomers at random (MaxStartups). Waits before the next try, or says that there is none. */
export async function pauseBeforeRedial(attempt: number, signal: AbortSignal): Promise<boolean> {
  const pause = PAUSES_MS[attempt];
  if (pause === undefined) return false;
  await sleep(pause * (0.5 + Math.random()), undefined, { signal }).catch(() => signal.throwIfAborted());
  return true;
}
