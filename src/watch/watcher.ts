import { setTimeout as sleep } from 'node:timers/promises';
import { openSession, type Connection, type OpenSession } from '../apply/session.js';
import type { RunEvent, RunHeader, RunOutcome } from '../model/event.js';
import { OperatorError, problemOf } from '../model/problem.js';
import type { Plan } from '../model/step.js';
import type { ClusterFolder } from '../state/folder.js';
import { act, look } from './round.js';

export interface WatchOptions {
  readonly folder: ClusterFolder;
  readonly connection: Connection;
  readonly header: RunHeader;
  readonly intervalMs: number;
  readonly stopping: AbortSignal;
  readonly announce: (plan: Plan) => void;
  readonly show: (event: RunEvent) => void;
  readonly note: (text: string) => void;
}

const LONGEST_PAUSE_MS = 300_000;

/** Looks at the cluster round after round. It holds the lock only while it acts, and gives way to any operator. */
export class Watcher {
  private lookout?: OpenSession;
  private lastNote?: string;
  private failedActions = 0;
  private nextFailover = 0;

  constructor(private readonly options: WatchOptions) {
    options.stopping.addEventListener('abort', () => this.lookout?.abandon());
  }

  async run(): Promise<void> {
    const { stopping } = this.options;
    for (let failedRounds = 0; !stopping.aborted;) {
      try {
        await this.round();
        failedRounds = 0;
      } catch (error) {
        if (!stopping.aborted) this.noteOnce(problemOf(error).message);
        // An operator's lock is no outage, and the cluster is to be looked at again as soon as they are done.
        failedRounds = problemOf(error).code === 'locked' ? 0 : failedRounds + 1;
        this.close();
      }
      await sleep(Math.min(this.backoff(failedRounds), this.backoff(3)), undefined, { signal: stopping }).catch(
        () => undefined,
      );
    }
  }

  async round(): Promise<RunOutcome[]> {
    const mayFailOver = Date.now() >= this.nextFailover;
    const { needsAction, holdsBack } = await look(await this.currentLookout(), mayFailOver);
    if (holdsBack !== undefined) this.noteOnce(`No failover: ${holdsBack}`);
    const outcomes = needsAction ? await this.actUnderLock(mayFailOver) : [];
    if (holdsBack === undefined) this.lastNote = undefined;

    if (outcomes.some((outcome) => outcome !== 'done'))
      this.nextFailover = Date.now() + this.backoff(++this.failedActions);
    else if (mayFailOver) this.failedActions = 0;
    return outcomes;
  }

  close(): void {
    this.lookout?.abandon();
    this.lookout = undefined;
  }

  private async actUnderLock(mayFailOver: boolean): Promise<RunOutcome[]> {
    const { folder, header, announce, show, note } = this.options;
    const lock = await folder.lock(header, true);
    const stopping = new AbortController();
    const stop = (): void => stopping.abort();
    for (const signal of [lock.wanted, this.options.stopping]) signal.addEventListener('abort', stop);
    try {
      const session = await this.open('write');
      const journal = await folder.beginJournal(header);
      let outcomes: RunOutcome[] = ['failed'];
      try {
        stopping.signal.addEventListener('abort', () => session.abandon());
        stopping.signal.throwIfAborted();
        const emit = (event: RunEvent): Promise<void> => {
          show(event);
          return journal.write(event);
        };
        outcomes = await act(session, { stopping: stopping.signal, emit, announce, note, mayFailOver });
        return outcomes;
      } finally {
        await session.close();
        await journal.end(outcomes.find((outcome) => outcome !== 'done') ?? 'done');
        if (lock.wanted.aborted) note('Gave way to another command.');
      }
    } finally {
      this.options.stopping.removeEventListener('abort', stop);
      await lock.release();
    }
  }

  /** Connections are kept from round to round, until somebody changes the record. */
  private async currentLookout(): Promise<OpenSession> {
    const record = await this.options.folder.readRecord();
    if (this.lookout && this.lookout.store.record.serial === record?.serial) return this.lookout;
    this.close();
    return (this.lookout = await this.open('read'));
  }

  private async open(access: 'read' | 'write'): Promise<OpenSession> {
    const { folder, connection } = this.options;
    const record = await folder.readRecord();
    if (!record?.applied) {
      throw new OperatorError({
        code: 'no-cluster',
        message: `${folder.name} has never been applied.`,
        next: 'Run: muster apply',
      });
    }
    return openSession(folder, { desired: record.applied, record }, connection, access);
  }

  private backoff(failures: number): number {
    return Math.min(this.options.intervalMs * 2 ** failures, Math.max(LONGEST_PAUSE_MS, this.options.intervalMs));
  }

  /** An outage of a week is one line in the log. */
  private noteOnce(text: string): void {
    if (text !== this.lastNote) this.options.note(text);
    this.lastNote = text;
  }
}
