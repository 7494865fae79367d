import type { Variables } from '../../model/image.js';
import { OperatorError } from '../../model/problem.js';
import type { RunOptions, Shell } from '../../model/shell.js';
import { redact } from './redact.js';
import { script } from './script.js';

export type Log = (output: string) => void;

export const COMMAND_MS = 60_000;
export const UPLOAD_MS = 3_600_000;

interface ScriptOptions extends Partial<RunOptions> {
  readonly log?: Log;
  /** The variables that the script was given, which may hold secrets. */
  readonly given?: Variables;
}

/** Runs our scripts on one host. `what` names the work in the error that a non-zero exit becomes. */
export class Runner {
  constructor(private readonly shell: Shell) {}

  async run(what: string, text: string, { log, given, ...options }: ScriptOptions = {}): Promise<string> {
    const { code, stdout, stderr } = await this.shell.run(text, { timeoutMs: COMMAND_MS, stretches: true, ...options });
    if (code === 0 && !log) return stdout;
    const output = redact(`${stdout.trimEnd()}\n${stderr}`, given).trim();
    if (output !== '') log?.(output);
    if (code === 0) return stdout;
    throw new OperatorError({
      code: 'command-failed',
      message: `${what} failed on ${this.shell.address}:\n${errorTail(output) || `exit code ${code}`}`,
      next: 'Fix the cause on the host, and run the same command again.',
    });
  }

  /** Runs a script as a job, which keeps running if our connection drops. It first waits for any earlier job. */
  async job(what: string, body: string, timeoutMs: number, log: Log, given?: Variables): Promise<void> {
    await this.run(what, script(['job'], { script: body, seconds: timeoutMs / 1000 }), {
      timeoutMs: 2 * timeoutMs + COMMAND_MS,
      log,
      given,
    });
  }
}

/** The end of the output, without kubeadm's commentary on what went well. */
function errorTail(output: string): string {
  const commentary =
    /^(\[[a-z/-]+\] (?!Some fatal)|[IW]\d{4} |\{"level":"(info|warn)"|To see the stack trace|\s*\[WARNING|$)/;
  const lines = output.split('\n').filter((line) => !commentary.test(line));
  const afterReset = lines.findLastIndex((line) => /kubeadm-reset|\$HOME\/\.kube\/config file\.$/.test(line));
  return lines
    .slice(afterReset + 1)
    .slice(-8)
    .join('\n');
}
