import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import type { Login } from '../../model/login.js';
import { shellQuote } from '../../util/shell-quote.js';

/** Sends its parent's process ID and the prompt, and prints the answer. No answer is a failure. */
const CLIENT = `const [path, prompt] = process.argv.slice(1);
process.exitCode = 1;
require("net").connect(path).end(process.ppid + " " + prompt)
  .on("data", (answer) => { process.exitCode = 0; process.stdout.write(answer); });`;

/** Answers ssh's prompts over a socket in a private folder, so that no secret is in a file, argument or variable. */
export class Askpass {
  readonly env: NodeJS.ProcessEnv;
  /** The only process that is answered: a proxy that ssh starts inherits SSH_ASKPASS, and may ask for another host. */
  asker: number | undefined;
  private readonly server: Server;
  private readonly socketPath: string;

  constructor(
    folder: string,
    private readonly login: Login,
  ) {
    const program = join(folder, 'askpass');
    this.socketPath = join(folder, 'secrets');
    const command = [process.execPath, '-e', CLIENT, '--', this.socketPath].map(shellQuote).join(' ');
    writeFileSync(program, `#!/bin/sh\nunset NODE_OPTIONS\nexec ${command} "$1"\n`, { mode: 0o700 });
    this.env = { SSH_ASKPASS: program, SSH_ASKPASS_REQUIRE: 'force' };
    this.server = createServer({ allowHalfOpen: true }, (socket) => {
      let question = '';
      socket.on('error', () => {}).on('data', (chunk) => (question += chunk.toString()));
      socket.on('end', () => socket.end(this.answer(question)));
    });
  }

  async listen(): Promise<void> {
    await once(this.server.listen(this.socketPath), 'listening');
  }

  close(): void {
    this.server.close();
  }

  private answer(question: string): string {
    const [, asker, prompt = ''] = /^(\d+) (.*)$/s.exec(question) ?? [];
    if (Number(asker) !== this.asker) return '';
    // ssh puts "(user@host)" before whatever a server asks, so a server cannot pass for a key.
    const isForKey = /^Enter (passphrase|PIN) for /.test(prompt);
    const isForPassword =
      /'s password: $|^\(\S+@/.test(prompt) && !/\b(new|code|token|otp)\b/i.test(prompt.replace(/^\S+/, ''));
    const secret = isForKey ? this.login.keyPassphrase : isForPassword ? this.login.password : undefined;
    return secret === undefined ? '' : `${secret}\n`;
  }
}
