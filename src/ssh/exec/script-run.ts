import { OperatorError } from '../../model/problem.js';
import type { RunResult } from '../../model/shell.js';
import type { Channel } from '../connection.js';
import { errorTail, sshError } from '../failures.js';
import type { ChannelQueue } from './channel-queue.js';
import { type Account, type Launcher, newLauncher, payload, withClosingMark } from './launcher.js';
import { MarkedOutput } from './marked-output.js';
import { feed, type Input } from './stdin.js';

const MAX_OUTPUT_MIB = 64;
/** The ssh program exits with this when it has no status from the host. */
const SSH_FAILED = 255;

/** A bash that runs as root on the host, good for one script. */
export class ScriptRun {
  /** Resolves once bash is waiting for its script. */
  readonly ready: Promise<void>;
  readonly stdout: MarkedOutput;
  readonly stderr: MarkedOutput;

  static async start(sessions: ChannelQueue, account: Account, failed: AbortSignal): Promise<ScriptRun> {
    const launcher = newLauncher(account);
    return new ScriptRun(await sessions.exec(launcher.command, failed), launcher, account);
  }

  private constructor(
    readonly channel: Channel,
    readonly launcher: Launcher,
    private readonly account: Account,
  ) {
    this.stdout = new MarkedOutput(launcher.mark);
    this.stderr = new MarkedOutput(launcher.mark);
    channel.stdout.on('data', (chunk: Buffer) => this.stdout.add(chunk));
    channel.stderr.on('data', (chunk: Buffer) => this.stderr.add(chunk));
    this.ready = this.becomeRoot();
    this.ready.catch(() => {});
  }

  /** The third word of SSH_CONNECTION, which the launcher prints just before its mark. */
  get localAddress(): string | undefined {
    return / \d+ (?:::ffff:(?=\d+\.))?(\S+) \d+$/.exec(this.stdout.start.noise)?.[1];
  }

  async run(script: string, input: Input): Promise<RunResult> {
    // Until then sudo could take the script for a password.
    if (this.launcher.usesSudo) await this.ready;
    this.channel.stdin.write(payload(withClosingMark(script, this.launcher.mark)));
    const finished = Promise.all([this.channel.ended, this.ready]);
    const fed = feed(this.channel.stdin, input).then(() => finished);
    const [code] = await Promise.race([finished, fed, this.overflow()]);
    if (code === undefined || (code === SSH_FAILED && !this.stdout.isComplete))
      throw sshError('disconnected', `${this.account.address} ended a command without an exit status`);
    return { code, stdout: this.stdout.text(), stderr: this.stderr.text() };
  }

  /** The password is sent only in answer to sudo's prompt, so a sudo that needs none never sees it. */
  private becomeRoot(): Promise<void> {
    const { user, address, sudoPassword } = this.account;
    const { usesSudo, prompt } = this.launcher;
    const refusal = (why: string): Error =>
      usesSudo
        ? sshError('sudo-refused', `${user}@${address} cannot use sudo: ${why}`)
        : sshError('login-refused', `${user}@${address} logs in, but cannot run bash: ${why}`);

    return new Promise((resolve, reject) => {
      let answered = false;
      const answerPrompt = (): void => {
        const prompts = this.stderr.start.noise.split(prompt).length - 1;
        if (prompts > 1) reject(refusal('the password is wrong'));
        else if (prompts === 1 && !answered) this.channel.stdin.write(`${sudoPassword}\n`);
        answered ||= prompts > 0;
      };
      this.channel.stderr.on('data', () => this.stderr.start.found || answerPrompt());
      this.channel.stdout.on('data', () => this.stdout.start.found && resolve());
      void this.channel.ended.then(() => {
        const complaint = this.stderr.start.noise.split(prompt).at(-1) ?? '';
        reject(refusal(errorTail(complaint.trim() || this.stdout.start.noise)));
      });
    });
  }

  private overflow(): Promise<never> {
    return new Promise((_, reject) => {
      const check = (): void => {
        if (this.stdout.bytes + this.stderr.bytes <= MAX_OUTPUT_MIB * 2 ** 20) return;
        const message = `A command on ${this.account.address} printed more than ${MAX_OUTPUT_MIB} MiB`;
        reject(new OperatorError({ code: 'output-too-large', message, next: 'Send its output to a file.' }));
      };
      this.channel.stdout.on('data', check);
      this.channel.stderr.on('data', check);
    });
  }
}
