import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { deadlinesFor, within } from '../../src/ssh/deadline.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The seconds after which a limit of 10 s ends work that reports progress every 4 s, for `seconds`. */
async function expiryOf(seconds: number) {
  const start = performance.now();
  const limit = { ms: 10_000, signal: new AbortController().signal, expired: () => new Error('expired') };
  const expiry = within(limit, (_, progressed) => {
    for (let at = 4; at <= seconds; at += 4) setTimeout(progressed, at * 1000);
    return new Promise(() => {});
  }).catch(() => Math.round((performance.now() - start) / 1000));
  await vi.runAllTimersAsync();
  return expiry;
}

it.each([
  [0, 10],
  [32, 42],
  [1000, 98],
])('ends work that makes progress for %i s after %i s', async (seconds, expected) => {
  expect(await expiryOf(seconds)).toBe(expected);
});

it('lengthens the limits that are shorter than the connect timeout', () => {
  expect(deadlinesFor(3000)).toMatchObject({ connectMs: 3000, handshakeMs: 30_000, silenceMs: 13_000 });
  expect(deadlinesFor(20_000)).toMatchObject({ handshakeMs: 30_000, silenceMs: 20_000 });
});
