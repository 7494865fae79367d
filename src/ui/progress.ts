import type { Ora } from 'ora';
import { formatText } from '../model/advice.js';
import type { Outcome, RunEvent, StepLabel } from '../model/event.js';
import { formatDuration } from '../util/duration.js';
import { renderProblem, renderWarning } from './problems.js';
import type { Paint, Terminal } from './terminal.js';

const MOST_RUNNING_SHOWN = 6;
/** In a log, a wait is worth a line only when it lasts. */
const QUIET_MS = 5000;

/** Shows a run: under a spinner on a terminal, and elsewhere as plain lines or JSON. */
export class Progress {
  private readonly running = new Map<number, { text: string; spokeAt: number }>();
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
    const isWorthALine = this.track(event);
    if (!isWorthALine && !this.terminal.json) return this.spin();
    this.spinner?.clear();
    this.terminal.show(event, renderEvent);
    this.spin();
  }

  close(): void {
    this.spinner?.stop();
  }

  private track(event: RunEvent): boolean {
    if (event.event === 'step-finished') this.running.delete(event.id);
    if (event.event !== 'step-started' && event.event !== 'progress') return true;
    const before = this.running.get(event.id);
    const speaks = !this.spinner && (!before || this.terminal.verbose || Date.now() - before.spokeAt > QUIET_MS);
    const text = 'text' in event ? `${titleOf(event)}: ${event.text}` : titleOf(event);
    this.running.set(event.id, { text, spokeAt: speaks ? Date.now() : (before?.spokeAt ?? 0) });
    return speaks;
  }

  private spin(): void {
    if (!this.spinner) return;
    if (this.running.size === 0) return this.close();
    const lines = [...this.running.values()]
      .slice(0, MOST_RUNNING_SHOWN)
      .map(({ text }) => text.split('\n', 1)[0] ?? '');
    const more = this.running.size - lines.length;
    const fitted = lines.map((line) => this.terminal.prepare(line).slice(0, this.terminal.width - 3));
    this.spinner.text = [...fitted, ...(more > 0 ? [`and ${more} more`] : [])].join('\n  ');
    if (!this.spinner.isSpinning) this.spinner.start();
  }
}

export function markOf(outcome: Outcome | undefined, paint: Paint): string {
  const marks = { done: paint.green('✓'), failed: paint.red('✗'), blocked: paint.yellow('✗'), skipped: paint.dim('·') };
  return outcome ? marks[outcome] : paint.yellow('?');
}

export function titleOf({ id, kind, name }: StepLabel): string {
  return `${id} ${kind} ${name}`;
}

function renderEvent(event: RunEvent, paint: Paint, width: number): string {
  switch (event.event) {
    case 'step-started':
      return `→ ${titleOf(event)}`;
    case 'progress':
      return `  ${titleOf(event)}: ${event.text}`;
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
      const line = `${markOf(outcome, paint)} ${titleOf(event)}  ${paint.dim(result)}`;
      return problem ? `${line}\n${renderProblem(problem, paint, width)}` : line;
    }
  }
}
