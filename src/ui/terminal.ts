import chalk, { Chalk, chalkStderr, type ChalkInstance } from 'chalk';
import { adviceAsString, type Command, type CommandName, formatText, isAdvice, type Text } from '../model/advice.js';
import type { Problem } from '../model/problem.js';

export type Paint = ChalkInstance;

export const PLAIN: Paint = new Chalk({ level: 0 });

/** All that is printed passes through here, so that no text from a host or a file is ever a control sequence. */
export class Terminal {
  /** The flags that an advised command needs in order to act on the same cluster as this one. */
  adviceFlags: (name: CommandName) => readonly string[] = () => [];
  readonly paint: Paint = process.env.NO_COLOR ? PLAIN : chalk;
  private readonly errorPaint: Paint = process.env.NO_COLOR ? PLAIN : chalkStderr;

  constructor(
    readonly json: boolean,
    readonly verbose: boolean,
  ) {}

  get canPrompt(): boolean {
    return process.stdin.isTTY === true && process.stderr.isTTY === true;
  }

  /** A terminal that a script has opened, as with `ssh -tt`, may have no columns, and then counts as a pipe. */
  get width(): number {
    return process.stdout.isTTY && process.stdout.columns > 0 ? Math.max(process.stdout.columns, 30) : Infinity;
  }

  /** Prints the value as one line of JSON, or as `render` formats it. */
  show<Value>(value: Value, render: (value: Value, paint: Paint, width: number) => string): void {
    const safe = this.prepare(value);
    const text = this.json ? JSON.stringify(safe, adviceAsString) : render(safe, this.paint, this.width);
    if (text !== '') process.stdout.write(`${text}\n`);
  }

  /** For a command that runs steps, whose JSON is one event a line. */
  say(text: Text): void {
    this.show({ event: 'note', text }, (note) => formatText(note.text));
  }

  gap(): void {
    if (!this.json) process.stdout.write('\n');
  }

  warn(text: Text): void {
    process.stderr.write(`${this.errorPaint.yellow('!')} ${formatText(this.prepare(text))}\n`);
  }

  fail(problem: Problem): void {
    const { code, message, next: advised } = this.prepare(problem);
    const next = formatText(advised);
    if (this.json) process.stdout.write(`${JSON.stringify({ event: 'error', error: { code, message, next } })}\n`);
    process.stderr.write(`${this.errorPaint.red('error:')} ${message}\n${next === '' ? '' : `${next}\n`}`);
  }

  /** A copy in which text is safe to print, and each advised command acts on the cluster that this one does. */
  prepare<Value>(value: Value): Value {
    const prepareEach = (_: string, each: unknown): unknown => {
      if (typeof each === 'string') return stripControlCharacters(each);
      if (!isAdvice(each)) return each;
      return { ...each, parts: each.parts.map((part) => (typeof part === 'string' ? part : this.withFlags(part))) };
    };
    return JSON.parse(JSON.stringify(value, prepareEach)) as Value;
  }

  private withFlags({ name, args }: Command): Command {
    return { name, args: [...this.adviceFlags(name), ...args] };
  }
}

function stripControlCharacters(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}
