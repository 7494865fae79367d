import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { whilePeersLive } from '../../src/apply/peer-watch.js';
import { InFlight } from '../../src/util/in-flight.js';

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

const pause = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Twenty workers begin a job of a minute, 100 ms apart, while one master serves until `diesAt`. */
async function runJobs(diesAt: number) {
  const looks = [];
  async function inspectParts() {
    looks.push(Date.now());
    await pause(200);
    return Date.now() < diesAt ? [{ part: 'kube-apiserver', serving: true, process: '1' }] : [];
  }
  const shared = {
    clients: { clock: { now: Date.now, sleep: pause }, connect: async () => ({ upgrader: { inspectParts } }) },
    session: { targets: { of: (address) => address } },
    record: { hosts: new Map([['m1', { address: 'm1', name: 'm1', role: 'master', phase: 'joined' }]]) },
    peerLooks: new InFlight(),
  };
  const jobs = Array.from({ length: 20 }, async (_, index) => {
    await pause(100 * index);
    let stopJob;
    const stopped = new Promise<void>((_, reject) => (stopJob = () => reject(new Error('stopped'))));
    const context = { ...shared, label: { kind: 'join', host: `w${index}`, name: 'w' } };
    return whilePeersLive({ stopJob } as never, 'api', context as never, () => Promise.race([pause(60_000), stopped]));
  }).map((job) => job.then(() => 'done').catch(({ message }) => `${Date.now()}: ${message}`));
  await vi.runAllTimersAsync();
  return { looks, ends: [...new Set(await Promise.all(jobs))] };
}

it('looks at a master once in 5 s, however many hosts are joining', async () => {
  const { looks, ends } = await runJobs(Infinity);
  expect(looks).toEqual(Array.from({ length: 12 }, (_, index) => 5000 * (index + 1)));
  expect(ends).toEqual(['done']);
});

it('stops every job once the master has been down for 15 s', async () => {
  const { ends } = await runJobs(8000);
  expect(ends).toEqual(['25200: join on w was stopped, because no master answers any more.']);
});
