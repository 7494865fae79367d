import { constants } from 'node:os';
import type { ClientChannel } from 'ssh2';
import { DEFAULT_USER, type Login } from '../model/login.js';
import { OperatorError } from '../model/problem.js';
import type { RunResult } from '../model/shell.js';
import type { Connection } from './connection.js';
import { lastWords, sshError } from './failures.js';
import { feed, type Input } from './input.js';
import { newLauncher, payload, withClosingMark, type Launcher } from './launcher.js';
import { MarkedOutput } from './marked-output.js';

const MAX_OUTPUT_MIB = 64;

/** A bash that runs as root on the host, good for one script. */
export class Session {
  /** Resolves once bash is waiting for its script. */
  readonly ready: Promise<void>;
  readonly stdout: MarkedOutput;
  readonly stderr: MarkedOutput;
  /** The exit status, if the host sent one. */
  readonly ended: Promise<number | undefined>;

  static async start(connection: Connection, login: Login, failed: AbortSignal): Promise<Session> {
    const launcher = newLauncher(login);
    return new Session(await connection.exec(launcher.command, failed), launcher, connection.address, login);
  }

  private constructor(
    readonly channel: ClientChannel,
    readonly launcher: Launcher,
    private readonly address: string,
    login: Login,
  ) {
    this.stdout = new MarkedOutput(launcher.mark);
    this.stderr = new MarkedOutput(launcher.mark);
    channel.on('data', (chunk: Buffer) => this.stdout.add(chunk));
    channel.stderr.on('data', (chunk: Buffer) => this.stderr.add(chunk));
    this.ended = exitStatusOf(channel);
    this.ready = this.becomeRoot(login);
    this.ready.catch(() => {});
  }

  /** The third word of SSH_CONNECTION, which the launcher prints just before its mark. */
  get localAddress(): string | undefined {
    return / \d+ (?:::ffff:(?=\d+\.))?(\S+) \d+$/.exec(this.stdout.start.noise)?.[1];
  }

  async run(script: string, input: Input): Promise<RunResult> {
    // Until then sudo could take the script for a password.
    if (this.launcher.usesSudo) await this.ready;
    this.channel.write(payload(withClosingMark(script, this.launcher.mark)));
    const finished = Promise.all([this.ended, this.ready]);
    const fed = feed(this.channel, input).then(() => finished);
    const [code] = await Promise.race([finished, fed, this.overflow()]);
    if (code === undefined) throw sshError('disconnected', `${this.address} ended a command without an exit status`);
    return { code, stdout: this.stdout.text(), stderr: this.stderr.text() };
  }

  /** The password is sent only in answer to sudo's prompt, so a sudo that needs none never sees it. */
  private becomeRoot({ user = DEFAULT_USER, password }: Login): Promise<void> {
    const { usesSudo, prompt } = this.launcher;
    const refusal = (why: string): Error =>
      usesSudo
        ? sshError('sudo-refused', `${user}@${this.address} cannot use sudo: ${why}`)
        : sshError('login-refused', `${user}@${this.address} logs in, but cannot run bash: ${why}`);

    return new Promise((resolve, reject) => {
      let answered = false;
      const answerPrompt = (): void => {
        const prompts = this.stderr.start.noise.split(prompt).length - 1;
        if (prompts > 1) reject(refusal('the password is wrong'));
        else if (prompts === 1 && !answered) this.channel.write(`${password}\n`);
        answered ||= prompts > 0;
      };
      this.channel.stderr.on('data', () => this.stderr.start.found || answerPrompt());
      this.channel.on('data', () => this.stdout.start.found && resolve());
      void this.ended.then(() => {
        const complaint = this.stderr.start.noise.split(prompt).at(-1) ?? '';
        reject(refusal(lastWords(complaint.trim() || this.stdout.start.noise)));
      });
    });
  }

  private overflow(): Promise<never> {
    return new Promise((_, reject) => {
      const check = (): void => {
        if (this.stdout.bytes + this.stderr.bytes <= MAX_OUTPUT_MIB * 2 ** 20) return;
        const message = `A command on ${this.address} printed more than ${MAX_OUTPUT_MIB} MiB`;
        reject(new OperatorError({ code: 'output-too-large', message, next: 'Send its output to a file.' }));
      };
      this.channel.on('data', check).stderr.on('data', check);
    });
  }
}

async function exitStatusOf(channel: ClientChannel): Promise<number | undefined> {
  const stderrRead = new Promise((resolve) => channel.stderr.once('end', resolve));
  const status = await new Promise<number | undefined>((resolve) =>
    channel.once('close', (code: number | null | undefined, signal: NodeJS.Signals) =>
      resolve(code === null ? 128 + (constants.signals[signal] ?? 0) : code),
    ),
  );
  await stderrRead;
  return status;
}
