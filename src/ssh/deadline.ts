import { setMaxListeners } from 'node:events';

export interface Deadlines {
  readonly lookupMs: number;
  readonly connectMs: number;
  /** For the server's greeting, and again for the key exchange and the login. */
  readonly handshakeMs: number;
  /** For a tunnel to open, and for sudo to answer when we log in. */
  readonly channelMs: number;
  /** How long a host that is being pinged may send nothing at all. */
  readonly silenceMs: number;
}

export const DEFAULT_DEADLINES: Omit<Deadlines, 'connectMs'> = {
  lookupMs: 15_000,
  handshakeMs: 30_000,
  channelMs: 30_000,
  silenceMs: 13_000,
};

/** A long connect timeout says that hosts are slow, so no other wait is shorter. */
export function deadlinesFor(connectMs: number): Deadlines {
  const lengthened = Object.entries(DEFAULT_DEADLINES).map(([name, ms]) => [name, Math.max(ms, connectMs)]);
  return { ...(Object.fromEntries(lengthened) as typeof DEFAULT_DEADLINES), connectMs };
}

export interface Limit {
  readonly ms: number;
  readonly signal: AbortSignal;
  readonly expired: () => Error;
}

/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Progress stretches a limit to at most this many times its length. */
const MAX_STRETCH = 10;

/**
 * Rejects as soon as time is up or the signal aborts. The work's own signal aborts on any failure, for cleaning up.
 * When the work reports that it has `progressed`, its time starts again.
 */
export async function within<T>(
  limit: Limit,
  work: (failed: AbortSignal, progressed: () => void) => Promise<T>,
): Promise<T> {
  limit.signal.throwIfAborted();
  const failure = new AbortController();
  let interrupt: (reason: Error) => void = () => {};
  const interrupted = new Promise<never>((_, reject) => (interrupt = reject));
  const stopListening = onAbort(limit.signal, interrupt);
  // Timers run before I/O. If this process was the slow one, an answer that has already arrived still counts.
  const expire = (): unknown => setImmediate(() => interrupt(limit.expired()));
  const timer = setTimeout(expire, Math.min(limit.ms, LONGEST_TIMER_MS)).unref();
  const lastStart = performance.now() + (MAX_STRETCH - 1) * limit.ms;
  const progressed = (): void => void (performance.now() < lastStart && timer.refresh());
  try {
    return await Promise.race([interrupted, work(failure.signal, progressed)]);
  } catch (error) {
    failure.abort(error);
    throw error;
  } finally {
    clearTimeout(timer);
    stopListening();
  }
}

/** Calls the listener even if the signal has already aborted. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal, listener: (reason: Error) => void): () => void {
  const notify = (): void => listener(signal.reason as Error);
  if (signal.aborted) notify();
  else signal.addEventListener('abort', notify, { once: true });
  return () => signal.removeEventListener('abort', notify);
}

/** For a signal that any number of waits listen to. */
export function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}
