import type { LogName } from '../model/health.js';
import { CONTROL_PLANE_PARTS } from '../model/rollout.js';
import { redact } from './exec/redact.js';
import type { Runner } from './exec/runner.js';
import { script } from './exec/script.js';
import { findLastError } from './last-error.js';

const SCRIPTS = ['control-plane', 'parts', 'logs'];

/** A host's logs, with the secrets that can be recognised taken out. It needs only SSH. */
export class Logs {
  constructor(private readonly runner: Runner) {}

  async read(name: LogName, lines: number): Promise<string> {
    return redact(
      await this.runner.run('Reading the log', script(SCRIPTS, { name, lines }, 'read_log "$name" "$lines"')),
    );
  }

  /** The line that most likely says why it does not work. */
  async readError(name: LogName): Promise<string> {
    const isPart = name === 'kubelet' || CONTROL_PLANE_PARTS.some((part) => part === name);
    const call = isPart ? 'print_log' : 'read_log "$part" 200 cat';
    return findLastError(await this.runner.run('Reading the log', script(SCRIPTS, { part: name }, call)));
  }

  async describeSystem(): Promise<string> {
    return redact(await this.runner.run('Describing the system', script(SCRIPTS, {}, 'describe_system')));
  }
}
