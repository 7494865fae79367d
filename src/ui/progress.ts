import type { Ora } from 'ora';
import { formatText } from '../model/advice.js';
import type { Outcome, RunEvent, StepLabel } from '../model/event.js';
import { formatDuration } from '../util/duration.js';
import { renderProblem, renderWarning } from './problems.js';
import type { Paint, Terminal } from './terminal.js';

const MAX_RUNNING_SHOWN = 6;
/** Without a spinner, a step prints at most one line of progress in this time. */
const QUIET_MS = 5000;

type Activity = Extract<RunEvent, { event: 'step-started' | 'progress' }>;

interface RunningStep {
  latest: Activity;
  printedAt: number;
  /** Set while `latest` has not been printed, and prints it when the quiet time is over. */
  held?: NodeJS.Timeout;
}

/** Shows a run: under a spinner on a terminal, and elsewhere as plain lines or JSON. */
export class Progress {
  private readonly running = new Map<number, RunningStep>();
  /** Counts the deadlines down under the spinner. */
  private ticker?: NodeJS.Timeout;
  private readonly warnings = new Set<string>();

  private constructor(
    private readonly terminal: Terminal,
    private readonly spinner?: Ora,
  ) {}

  static async open(terminal: Terminal, animated = true): Promise<Progress> {
    const canAnimate = animated && !terminal.json && terminal.width < Infinity && process.env.TERM !== 'dumb';
    const ora = canAnimate ? (await import('ora')).default : undefined;
    // Ctrl-C must reach us as a signal, so the spinner may not take over the keyboard.
    return new Progress(
      terminal,
      ora?.({ stream: process.stdout, discardStdin: false, color: process.env.NO_COLOR ? false : 'cyan' }),
    );
  }

  show(event: RunEvent): void {
    if (event.event === 'log' && !this.terminal.verbose) return;
    if (event.event === 'warning' && this.running.size > 0) {
      if (this.warnings.has(formatText(event.text))) return;
      this.warnings.add(formatText(event.text));
    }
    if (event.event === 'step-started' || event.event === 'progress') {
      this.track(event);
    } else {
      if (event.event === 'step-finished') this.finish(event.id, event.outcome);
      this.print(event);
    }
    this.spin();
  }

  close(): void {
    for (const { held } of this.running.values()) clearTimeout(held);
    clearInterval(this.ticker);
    this.ticker = undefined;
    this.spinner?.stop();
  }

  private track(event: Activity): void {
    const step = this.running.get(event.id) ?? { latest: event, printedAt: -Infinity };
    step.latest = event;
    this.running.set(event.id, step);
    if (this.spinner) return;
    const quietMs = this.terminal.json || this.terminal.verbose ? 0 : step.printedAt + QUIET_MS - Date.now();
    if (quietMs <= 0) this.printLatest(step);
    else step.held ??= setTimeout(() => this.printLatest(step), quietMs).unref();
  }

  /** What a step was last waiting for matters only if it did not succeed. */
  private finish(id: number, outcome: Outcome): void {
    const step = this.running.get(id);
    if (step?.held && outcome !== 'done') this.printLatest(step);
    clearTimeout(step?.held);
    this.running.delete(id);
  }

  private printLatest(step: RunningStep): void {
    clearTimeout(step.held);
    step.held = undefined;
    step.printedAt = Date.now();
    this.print(step.latest);
  }

  private print(event: RunEvent): void {
    this.spinner?.clear();
    this.terminal.show(event, renderEvent);
  }

  private spin(): void {
    if (!this.spinner) return;
    if (this.running.size === 0) return this.close();
    const lines = [...this.running.values()]
      .slice(0, MAX_RUNNING_SHOWN)
      .map(({ latest }) => describeActivity(this.terminal.prepare(latest), this.terminal.width - 3));
    const more = this.running.size - lines.length;
    this.spinner.text = [...lines, ...(more > 0 ? [`and ${more} more`] : [])].join('\n  ');
    this.ticker ??= setInterval(() => this.spin(), 1000).unref();
    if (!this.spinner.isSpinning) this.spinner.start();
  }
}

/** Where the width is limited it is one line, and the text is cut before the deadline is. */
function describeActivity(event: Activity, width = Infinity): string {
  if (event.event === 'step-started') return formatStepLabel(event).slice(0, width);
  const text = `${formatStepLabel(event)}: ${width === Infinity ? event.text : event.text.split('\n', 1)[0]}`;
  const limit = event.deadline ? ` (gives up in ${formatTimeLeft(event.deadline)})` : '';
  return text.slice(0, width - limit.length) + limit;
}

function formatTimeLeft(deadline: string): string {
  return formatDuration(Math.ceil((Date.parse(deadline) - Date.now()) / 1000) * 1000);
}

export function outcomeMark(outcome: Outcome | undefined, paint: Paint): string {
  const marks = { done: paint.green('✓'), failed: paint.red('✗'), blocked: paint.yellow('✗'), skipped: paint.dim('·') };
  return outcome ? marks[outcome] : paint.yellow('?');
}

export function formatStepLabel({ id, kind, name }: StepLabel): string {
  return `${id} ${kind} ${name}`;
}

function renderEvent(event: RunEvent, paint: Paint, width: number): string {
  switch (event.event) {
    case 'step-started':
      return `→ ${formatStepLabel(event)}`;
    case 'progress':
      return `  ${describeActivity(event)}`;
    case 'log':
      return paint.dim(event.text.replace(/^/gm, `  ${event.name} | `));
    case 'warning':
      return renderWarning(event.text, paint, width);
    case 'step-finished': {
      const { outcome, problem, durationMs } = event;
      const took = formatDuration(durationMs);
      const result = {
        done: took,
        skipped: 'not run',
        failed: `failed after ${took}`,
        blocked: `blocked after ${took}`,
      }[outcome];
      const line = `${outcomeMark(outcome, paint)} ${formatStepLabel(event)}  ${paint.dim(result)}`;
      return problem ? `${line}\n${renderProblem(problem, paint, width)}` : line;
    }
  }
}
