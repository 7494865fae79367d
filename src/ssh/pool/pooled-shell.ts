import type { Duplex } from 'node:stream';
import type { Login } from '../../model/login.js';
import type { RunOptions, RunResult, Shell, SshTarget } from '../../model/shell.js';
import type { RemoteShell } from '../exec/remote-shell.js';
import { holdInput } from '../exec/stdin.js';
import { sshError } from '../failures.js';
import type { ConnectionLimiter } from './connection-limiter.js';

/** A shell that outlasts the closing of its idle connection. A connection that was lost stays lost. */
export class PooledShell implements Shell {
  readonly address: string;
  readonly hostKey: string;
  readonly login: Login;
  readonly localAddress: string | undefined;
  private closed = false;

  constructor(
    private shell: RemoteShell,
    private readonly census: ConnectionLimiter,
    private readonly reconnect: (target: SshTarget) => Promise<RemoteShell>,
  ) {
    this.address = shell.address;
    this.hostKey = shell.hostKey;
    this.login = shell.login;
    this.localAddress = shell.localAddress;
  }

  get tunnelsAreScarce(): boolean {
    return this.shell.tunnelsAreScarce;
  }

  run(script: string, options: RunOptions): Promise<RunResult> {
    return this.use((shell) => shell.run(script, options)).finally(holdInput(options));
  }

  tunnel(host: string, port: number, isSpare?: boolean): Promise<Duplex> {
    return this.use(async (shell) => (await shell.tunnel(host, port, isSpare)).once('close', this.census.hold(shell)));
  }

  close(): void {
    this.closed = true;
    this.shell.close();
  }

  private async use<T>(work: (shell: RemoteShell) => Promise<T>): Promise<T> {
    if (!this.closed && this.census.wasEvicted(this.shell))
      this.shell = await this.reconnect({ address: this.address, logins: [this.login], pinnedKey: this.hostKey });
    if (this.closed) throw sshError('disconnected', `The connection to ${this.address} was closed`);
    const release = this.census.hold(this.shell);
    return work(this.shell).finally(release);
  }
}
