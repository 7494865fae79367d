import { setTimeout as sleep } from 'node:timers/promises';
import { advice, formatText, muster, type Text } from '../model/advice.js';
import type { RunEvent, RunHeader, RunOutcome } from '../model/event.js';
import { OperatorError, problemOf } from '../model/problem.js';
import type { Plan } from '../model/step.js';
import { type ConnectionOptions, type OpenSession, openSession, type Session } from '../session/session.js';
import type { ClusterFolder } from '../state/folder.js';
import { Backoff } from './backoff.js';
import { ReadSession } from './read-session.js';
import { runTasks, type Task, type TaskOutcomes } from './round.js';

interface WatchOptions {
  readonly folder: ClusterFolder;
  readonly connection: ConnectionOptions;
  readonly header: RunHeader;
  readonly intervalMs: number;
  readonly stopping: AbortSignal;
  readonly announce: (plan: Plan) => void;
  readonly show: (event: RunEvent) => void;
  readonly note: (text: Text) => void;
}

/** Observes the cluster in rounds. It holds the lock only while it acts, and gives way to any operator. */
export class Watcher {
  private readonly backoffs: ReadonlyMap<Task, Backoff>;
  private readonly reader: ReadSession;
  private lastNote?: string;

  constructor(private readonly options: WatchOptions) {
    const tasks = ['pod-release', 'failover'] as const;
    this.backoffs = new Map(tasks.map((task) => [task, new Backoff(2 * options.intervalMs)]));
    this.reader = new ReadSession(options.folder, () => this.open('read'), options.stopping);
  }

  async run(): Promise<void> {
    const { stopping, intervalMs, note } = this.options;
    const outage = new Backoff(2 * intervalMs, 8 * intervalMs);
    let wasDown = false;
    while (!stopping.aborted) {
      try {
        await this.round();
        outage.reset();
        if (wasDown) note('The cluster answers again.');
        wasDown = false;
      } catch (error) {
        const { code, message } = problemOf(error);
        // An operator's lock is not an outage, so there is no backoff.
        if (code === 'locked') this.noteOnce(message);
        else if (!stopping.aborted) {
          this.noteOnce(message);
          this.close();
          outage.fail();
          wasDown = true;
        }
      }
      await sleep(Math.max(intervalMs, outage.remainingMs), undefined, { signal: stopping }).catch(() => undefined);
    }
  }

  /** Returns nothing if there was nothing to do. */
  async round(): Promise<RunOutcome | undefined> {
    const { failuresChanged, tasks, blockedReason } = await this.reader.observe();
    if (blockedReason !== undefined) this.noteOnce(blockedReason);
    for (const [task, backoff] of this.backoffs) if (!tasks.includes(task)) backoff.reset();
    const due = tasks.filter((task) => this.backoffs.get(task)?.remainingMs === 0);
    const outcome = failuresChanged || due.length > 0 ? await this.actUnderLock(due) : undefined;
    if (blockedReason === undefined) this.lastNote = undefined;
    return blockedReason !== undefined && (outcome ?? 'done') === 'done' ? 'blocked' : outcome;
  }

  close(): void {
    this.reader.close();
  }

  private async actUnderLock(tasks: readonly Task[]): Promise<RunOutcome> {
    const { folder, header, stopping, note } = this.options;
    const lock = await folder.lock(header, true);
    // AbortSignal.any would leave an entry on the long-lived signal for every round.
    const turn = new AbortController();
    const end = (): void => turn.abort();
    const endOn = (signal: AbortSignal | undefined): void =>
      signal?.aborted ? end() : signal?.addEventListener('abort', end);
    let session: OpenSession | undefined;
    try {
      turn.signal.addEventListener('abort', () => session?.abandon());
      session = await this.open('write');
      for (const signal of [stopping, lock.wanted, session.coordinator.wanted]) endOn(signal);
      return await this.actJournalled(session, tasks, turn.signal);
    } finally {
      stopping.removeEventListener('abort', end);
      await Promise.resolve(session?.close()).finally(() => lock.release());
      if (turn.signal.aborted && !stopping.aborted) note('Gave way to another command.');
    }
  }

  private async actJournalled(session: Session, tasks: readonly Task[], stopping: AbortSignal): Promise<RunOutcome> {
    const { folder, header, announce, show, note } = this.options;
    const journal = await folder.beginJournal(header);
    const emit = (event: RunEvent): Promise<void> => {
      const reported = stopping.aborted ? asInterrupted(event) : event;
      show(reported);
      return journal.write(reported);
    };
    let outcome: RunOutcome = 'failed';
    try {
      outcome = this.backOffFailed(
        await runTasks(session, tasks, { folderId: await folder.id(), stopping, emit, announce, note }),
      );
    } catch (error) {
      if (!stopping.aborted) throw error;
      outcome = 'interrupted';
    } finally {
      await journal.end(outcome);
    }
    return outcome;
  }

  /** Backs off each task that did not succeed, and returns the combined outcome. */
  private backOffFailed(outcomes: TaskOutcomes): RunOutcome {
    const unfinished = [...outcomes].filter(([, outcome]) => outcome !== 'done');
    for (const [task] of unfinished) this.backoffs.get(task)?.fail();
    return unfinished[0]?.[1] ?? 'done';
  }

  private async open(access: 'read' | 'write'): Promise<OpenSession> {
    const { folder, connection, header, note } = this.options;
    const writer = access === 'write' ? { ...header, givesWay: true } : undefined;
    const record = await folder.readRecord();
    if (!record?.applied) {
      throw new OperatorError({
        code: 'no-cluster',
        message: `${folder.name} has never been applied.`,
        next: advice`Run: ${muster('apply')}`,
      });
    }
    return openSession(folder, { desired: record.applied, record }, { connection, writer, note });
  }

  /** Skips a repeat of the last note, so that a long outage is one line in the log. */
  private noteOnce(text: Text): void {
    if (formatText(text) !== this.lastNote) this.options.note(text);
    this.lastNote = formatText(text);
  }
}

/** An interrupted step fails with a connection error. This replaces it with the real cause. */
function asInterrupted(event: RunEvent): RunEvent {
  if (event.event !== 'step-finished' || event.outcome !== 'failed') return event;
  const message = 'It was interrupted, because watch was stopped or another command needs the lock.';
  return { ...event, problem: { code: 'interrupted', message, next: advice`${muster('watch')} will resume it.` } };
}
