import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { adviceAsString } from '../model/advice.js';
import type { PastRun, PastStep, RunEvent, RunHeader, RunOutcome } from '../model/event.js';
import { ignoreMissing } from '../util/error-code.js';
import { completeLines, LineLog } from './files.js';
import { FORMAT, newerFormat } from './format.js';
import { journalLine } from './schema/journal.js';

type Entry =
  | RunEvent
  | ({ readonly event: 'run-started'; readonly format: number } & RunHeader)
  | { readonly event: 'run-finished'; readonly outcome: RunOutcome };

type Line = Entry & { readonly at: string };

/** Enough for 17 days of a failover that keeps failing, which starts a run every five minutes. */
const RUNS_KEPT = 5000;

/** One file for each run. A step's start is on disk before the step runs, and its outcome is written afterwards. */
export class Journal {
  private constructor(private readonly log: LineLog) {}

  static async begin(folder: string, header: RunHeader): Promise<Journal> {
    const file = `${new Date().toISOString().replaceAll(':', '')}-${process.pid}.jsonl`;
    const journal = new Journal(new LineLog(join(folder, file)));
    await journal.write({ event: 'run-started', format: FORMAT, ...header });
    for (const old of (await listRuns(folder)).slice(0, -RUNS_KEPT)) await rm(join(folder, old));
    return journal;
  }

  write(entry: Entry): Promise<void> {
    return this.log.append(JSON.stringify({ at: new Date().toISOString(), ...entry }, adviceAsString));
  }

  async end(outcome: RunOutcome): Promise<void> {
    await this.write({ event: 'run-finished', outcome });
    await this.log.close();
  }
}

/** The latest runs, oldest first. */
export async function readRuns(folder: string, most: number): Promise<PastRun[]> {
  const files = await listRuns(folder);
  const runs: PastRun[] = [];
  for (const path of files.slice(-most).map((file) => join(folder, file))) {
    const [first, ...rest] = completeLines(await readFile(path, 'utf8')).flatMap(parseLine);
    if (first?.event !== 'run-started') continue;
    if (first.format > FORMAT) throw newerFormat(path, first.format);
    const last = rest.at(-1);
    const ending = last?.event === 'run-finished' && {
      outcome: last.outcome,
      durationMs: Date.parse(last.at) - Date.parse(first.at),
    };
    runs.push({ who: first.who, command: first.command, startedAt: first.at, ...ending, steps: stepsOf(rest) });
  }
  return runs;
}

async function listRuns(folder: string): Promise<string[]> {
  return ((await readdir(folder).catch(ignoreMissing)) ?? []).filter((file) => file.endsWith('.jsonl')).sort();
}

/** A damaged line is skipped, because the journal is only for display. */
function parseLine(text: string): Line[] {
  try {
    return [journalLine.parse(JSON.parse(text))];
  } catch {
    return [];
  }
}

function stepsOf(lines: readonly Line[]): PastStep[] {
  const steps = new Map<number, PastStep>();
  for (const line of lines) {
    if (!('id' in line)) continue;
    const { id, kind, host, name } = line;
    const step = steps.get(id) ?? { id, kind, host, name, log: '' };
    if (line.event === 'step-finished') {
      steps.set(id, { ...step, outcome: line.outcome, durationMs: line.durationMs, problem: line.problem });
    } else {
      steps.set(id, 'text' in line ? { ...step, log: `${step.log}${line.text.trimEnd()}\n` } : step);
    }
  }
  return [...steps.values()];
}
