import { hostname } from 'node:os';
import { SshError } from '../../model/shell.js';
import { expandTilde } from './read-config.js';
import type { ResolvedLogin } from './resolve-login.js';
import type { SshConfig } from './ssh-config.js';

const PLAIN_WORD = /^[\w.:@+][\w.:@+%-]*$/;

/** Expands the %-tokens of ssh_config(5) for one host. */
export class PercentTokens {
  constructor(
    private readonly config: SshConfig,
    private readonly alias: string,
    private readonly login: ResolvedLogin,
  ) {}

  inPath(path: string): string {
    return expandTilde(path, this.config.home).replace(
      /%(.)|\$\{(\w+)\}/g,
      (text, token?: string, variable?: string) =>
        token ? (this.valueOf(token) ?? text) : (this.config.env[variable ?? ''] ?? ''),
    );
  }

  /** Addresses and users can come from a teammate's record, so none may be more than a word to the shell. */
  inCommand(command: string): string {
    return command.replace(/%(.)/g, (text, token: string) => {
      const value = this.valueOf(token) ?? text;
      if (!'hnrk'.includes(token) || PLAIN_WORD.test(value)) return value;
      const message = `${JSON.stringify(value)} is not safe to put in a ProxyCommand or ProxyJump`;
      throw new SshError('unresolved', { message, next: "Correct the host's address or user." });
    });
  }

  private valueOf(token: string): string | undefined {
    const { hostName, user, port, settings } = this.login;
    const values: Readonly<Record<string, string | undefined>> = {
      '%': '%',
      d: this.config.home,
      h: hostName,
      i: String(process.getuid?.()),
      k: settings.get('hostkeyalias')?.[0] ?? this.alias,
      L: hostname().split('.')[0],
      l: hostname(),
      n: this.alias,
      p: String(port),
      r: user,
      u: this.config.localUser,
    };
    return values[token];
  }
}
