import chalk, { Chalk, chalkStderr, type ChalkInstance } from 'chalk';
import type { Problem } from '../model/problem.js';

/** What a command that we suggest needs in order to act on this cluster, where the defaults would not. */
interface Defaults {
  readonly cluster?: string;
  readonly file?: string;
}

export type Paint = ChalkInstance;

export const PLAIN: Paint = new Chalk({ level: 0 });

/** All that is printed passes through here, so that no text from a host or a file is ever a control sequence. */
export class Terminal {
  defaults: Defaults = {};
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

  /** Prints the value as one line of JSON, or as `render` words it. */
  show<Value>(value: Value, render: (value: Value, paint: Paint, width: number) => string): void {
    const safe = this.prepare(value);
    const text = this.json ? JSON.stringify(safe) : render(safe, this.paint, this.width);
    if (text !== '') process.stdout.write(`${text}\n`);
  }

  /** For a command that runs steps, whose JSON is one event a line. */
  say(text: string): void {
    this.show({ event: 'note', text }, (note) => note.text);
  }

  gap(): void {
    if (!this.json) process.stdout.write('\n');
  }

  warn(text: string): void {
    process.stderr.write(`${this.errorPaint.yellow('!')} ${this.prepare(text)}\n`);
  }

  fail(problem: Problem): void {
    const { code, message, next } = this.prepare(problem);
    if (this.json) process.stdout.write(`${JSON.stringify({ event: 'error', error: { code, message, next } })}\n`);
    process.stderr.write(`${this.errorPaint.red('error:')} ${message}\n${next === '' ? '' : `${next}\n`}`);
  }

  prepare<Value>(value: Value): Value {
    const prepareText = (_: string, each: unknown): unknown =>
      typeof each === 'string' ? this.complete(stripControlCharacters(each)) : each;
    return JSON.parse(JSON.stringify(value, prepareText)) as Value;
  }

  private complete(text: string): string {
    const { cluster, file } = this.defaults;
    return text.replace(
      /\bmuster (?:(apply|plan)|(?:node|etcd|certs) [a-z-]+|status|abort|reset|watch)\b/g,
      (command, readsFile) => {
        if (readsFile) return file === undefined ? command : `${command} -f ${file}`;
        return cluster === undefined ? command : `${command} -c ${cluster}`;
      },
    );
  }
}

function stripControlCharacters(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, '\ufffd');
}
