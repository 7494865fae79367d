import { createHash } from 'node:crypto';
import { DEFAULT_USER, type Login } from '../../model/login.js';
import type { ProbeFailure } from '../../model/observed.js';
import type { ClusterRecord } from '../../model/record.js';
import { ask, askSecret, confirm } from '../../ui/prompt.js';
import type { Terminal } from '../../ui/terminal.js';

const MAX_TRIES = 3;

/** The questions about host keys and logins that are asked at a terminal while the hosts are observed. */
export class LoginPrompts {
  private readonly tries = new Map<string, number>();

  constructor(
    private readonly terminal: Terminal,
    private readonly record: ClusterRecord,
  ) {}

  readonly acceptsKey = (address: string, key: string): Promise<boolean> => {
    const [type, blob = ''] = key.split(' ');
    const digest = createHash('sha256').update(Buffer.from(blob, 'base64')).digest('base64').replace(/=+$/, '');
    const consequence =
      'By accepting it you confirm that the machine was reinstalled and that its old disk is gone, so that it needs no fence.\n';
    return confirm(
      this.terminal,
      `${this.nameOf(address)} shows a new host key, ${type} SHA256:${digest}, and has been sent no password.\n` +
        `${this.record.hosts.has(address) ? consequence : ''}Accept the key?`,
    );
  };

  readonly asksLogin = async (
    address: string,
    refused: Login,
    { failure }: ProbeFailure,
  ): Promise<Login | undefined> => {
    const tries = this.tries.get(address) ?? 0;
    if (tries >= MAX_TRIES) return undefined;
    const isUnknown = this.record.hosts.get(address)?.logins.length === 0 && refused.user === undefined;
    const user = isUnknown
      ? (await ask(this.terminal, `User for ${this.nameOf(address)} [${DEFAULT_USER}]:`)) || DEFAULT_USER
      : refused.user;
    const field = failure === 'sudo-refused' ? 'sudoPassword' : 'password';
    const what = `${field === 'password' ? 'Password' : 'sudo password'}${user ? ` of ${user}` : ''}`;
    const secret = await askSecret(this.terminal, `${what} on ${this.nameOf(address)} (Enter skips):`);
    this.tries.set(address, secret === '' ? MAX_TRIES : tries + 1);
    return secret === '' ? undefined : { ...refused, user, [field]: secret };
  };

  private nameOf(address: string): string {
    const name = this.record.hosts.get(address)?.name;
    return name === undefined ? address : `${name} at ${address}`;
  }
}
