import type { RunResult } from '../model/shell.js';
import { Runner } from './exec/runner.js';
import { script, type ScriptVariables } from './exec/script.js';
import type { Machine } from './machine.js';

/** One run of `sealos` by an application. */
export interface SealosCall {
  readonly name: string;
  /** The caller's working directory. */
  readonly folder: string;
  readonly args: readonly string[];
}

/** A tar of one file or folder, which can be read once for each host. */
export interface PackedSource {
  readonly name: string;
  open(): AsyncIterable<Buffer>;
}

/** The program that stands in for `sealos` on the master where an application runs. */
export class SealosCalls {
  /** For the application's PATH. */
  readonly programFolder: string;
  private readonly runner: Runner;

  constructor(
    private readonly machine: Machine,
    private readonly calls: string,
  ) {
    this.programFolder = `${calls}/bin`;
    this.runner = new Runner(machine.shell);
  }

  async open(): Promise<void> {
    await this.run('Setting up sealos for the application', 'open_calls');
  }

  /** Undefined if none comes within a second. A call fails unless this is asked at least once a minute. */
  async take(): Promise<SealosCall | undefined> {
    const [name, folder, ...args] = (await this.run('Waiting for a call', 'take_call')).split('\0').slice(0, -1);
    return name && folder ? { name, folder, args } : undefined;
  }

  async pack({ name: call, folder }: SealosCall, source: string): Promise<PackedSource> {
    const [name = '', bytes] = (await this.run(`Reading ${source}`, 'pack_source', { call, folder, source })).split(
      '\0',
    );
    return { name, open: () => this.machine.reader.read(`${this.calls}/${call}/tar`, Number(bytes)) };
  }

  async answer({ name: call }: SealosCall, result: RunResult): Promise<void> {
    await this.run('Answering a call', 'answer_call', { call, ...result });
  }

  async close(): Promise<void> {
    await this.run('Cleaning up', 'rm -rf "$calls"');
  }

  private run(what: string, call: string, values: ScriptVariables = {}): Promise<string> {
    return this.runner.run(what, script(['sealos-calls'], { calls: this.calls, ...values }, call));
  }
}
