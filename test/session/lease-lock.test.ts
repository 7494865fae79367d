import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { LeaseLock } from '../../src/session/coordination/lease-lock.js';

/** One Lease object, which like the API refuses a write that is based on an old version. */
function api() {
  let [version, value] = [undefined, undefined];
  return {
    readLock: async () => ({ version, value }),
    writeLock: async (state, basis) => {
      if (basis !== version) return undefined;
      [version, value] = [String(Number(version ?? 0) + 1), state];
      return version;
    },
  };
}

function runOf(shared, folder: string, givesWay = false) {
  const process = { isAsleep: false };
  const clock = {
    now: () => Date.now(),
    sleep: (ms) => new Promise<void>((wake) => setTimeout(() => process.isAsleep || wake(), ms)),
  };
  const lease = new LeaseLock(shared, clock, {
    folder,
    who: folder,
    command: 'watch',
    since: `${Date.now()}`,
    givesWay,
  });
  const acquire = () =>
    lease
      .acquire(() => {})
      .then(
        () => 'held',
        (error) => error.problem.code,
      );
  return Object.assign(process, { lease, acquire });
}

async function after(seconds: number, outcome: Promise<string>) {
  await vi.advanceTimersByTimeAsync(seconds * 1000);
  return Promise.race([outcome, 'waiting']);
}

describe("the cluster's Lease", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  it('goes to one of two watchers, and the other does not ask it to give way', async () => {
    const shared = api();
    const [first, second] = [runOf(shared, 'a', true), runOf(shared, 'b', true)];
    const outcomes = [first.acquire(), second.acquire()];
    expect([await after(5, outcomes[0]), await after(0, outcomes[1])]).toEqual(['held', 'locked']);
    expect(first.lease.wanted.aborted).toBe(false);
  });

  it('passes from a watcher to an operator who asks for it', async () => {
    const shared = api();
    const watcher = runOf(shared, 'a', true);
    await watcher.acquire();
    watcher.lease.wanted.addEventListener('abort', () => watcher.lease.release());
    expect(await after(5, runOf(shared, 'b').acquire())).toBe('held');
  });

  it('is taken from a laptop that has gone to sleep, which starts no step when it wakes', async () => {
    const shared = api();
    const laptop = runOf(shared, 'a');
    await laptop.acquire();
    laptop.isAsleep = true;
    const taking = runOf(shared, 'b').acquire();
    expect(await after(19, taking)).toBe('waiting');
    expect(await after(2, taking)).toBe('held');
    await expect(laptop.lease.assertHeld()).rejects.toThrow("lost the cluster's lock to b");
  });
});
