import { connect } from 'node:net';
import ssh2, { type IdentityCallback, type ParsedKey, type SignCallback, type SigningRequestOptions } from 'ssh2';

/** The user's ssh-agent. With ssh2's own client, an agent that never answers would keep the process alive. */
export class Agent extends ssh2.BaseAgent<ParsedKey> {
  constructor(
    private readonly socketPath: string,
    private readonly choose: (keys: ParsedKey[]) => ParsedKey[],
    private readonly signal: AbortSignal,
  ) {
    super();
  }

  getIdentities(done: IdentityCallback<ParsedKey>): void {
    this.ask<ParsedKey[]>(
      (agent, answer) => agent.getIdentities(answer),
      (error, keys) => done(error, keys && this.choose(keys)),
    );
  }

  sign(key: ParsedKey, data: Buffer, options: SigningRequestOptions | SignCallback, done?: SignCallback): void {
    if (typeof options === 'function') return this.sign(key, data, {}, options);
    this.ask<Buffer>((agent, answer) => agent.sign(key, data, options, answer), done);
  }

  private ask<T>(request: (agent: ssh2.AgentProtocol, answer: Answer<T>) => void, done?: Answer<T>): void {
    const socket = connect({ path: this.socketPath, signal: this.signal });
    const agent = new ssh2.AgentProtocol(true);
    let answered = false;
    const answer: Answer<T> = (error, value) => {
      socket.destroy();
      if (!answered && !this.signal.aborted) done?.(error, value);
      answered = true;
    };
    socket.on('error', answer).on('close', () => answer(new Error('it hung up')));
    agent.on('error', answer).pipe(socket).pipe(agent);
    request(agent, answer);
  }
}

type Answer<T> = (error?: Error | null, value?: T) => void;
