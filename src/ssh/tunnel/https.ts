import type { IncomingMessage } from 'node:http';
import { Agent, request, type RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { connect, createSecureContext, type SecureContext } from 'node:tls';
import type { Shell } from '../../model/shell.js';

export interface TlsIdentity {
  readonly ca: string;
  readonly cert: string;
  readonly key: string;
}

export interface HttpRequest {
  readonly method: string;
  readonly url: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: unknown;
  /** For the whole exchange, the reading of the body included. */
  readonly timeoutMs: number;
  /** How long the server may send nothing. */
  readonly idleMs?: number;
  readonly signal?: AbortSignal;
}

export interface HttpResponse {
  readonly status: number;
  /** The server's own clock. */
  readonly date: number;
  /** Parsed if it is JSON, and text otherwise. */
  readonly body: unknown;
}

export class HttpTimeout extends Error {
  constructor(
    url: string,
    /** The server took the connection, so it is slow or frozen, and not off. */
    readonly wasConnected: boolean,
  ) {
    super(`${new URL(url).host} did not answer in time`);
  }
}

export const MAX_CONNECTIONS = 10;
/** Well before a server would close a connection on which nothing has been asked. */
const SPARE_MS = 5000;

/** HTTPS with a client certificate, over connections that a host makes for us. */
export class TunnelledHttps extends Agent {
  private readonly context: Promise<SecureContext>;
  /** By server: connections that were opened before any request needed them. */
  private readonly spares = new Map<string, Set<Promise<Duplex>>>();
  /** By server. Resuming one spares both ends the certificates. */
  private readonly sessions = new Map<string, Buffer>();

  constructor(
    private readonly shell: Shell,
    identity: TlsIdentity | Promise<TlsIdentity>,
  ) {
    super({ keepAlive: true, maxSockets: MAX_CONNECTIONS });
    this.context = Promise.resolve(identity).then(createSecureContext);
    this.context.catch(() => undefined);
  }

  /** Opens connections for requests that are about to come, even while the identity is still on its way. */
  preconnect(host: string, port: number, count: number): void {
    const spares = new Set<Promise<Duplex>>();
    this.spares.set(`${host} ${port}`, spares);
    while (spares.size < count) {
      const spare = this.open(host, port, true);
      const drop = (): boolean => spares.delete(spare);
      spares.add(spare);
      spare.then((socket) => {
        socket.on('error', drop).on('close', drop);
        setTimeout(() => drop() && socket.destroy(), SPARE_MS).unref();
      }, drop);
    }
  }

  async send(exchange: HttpRequest): Promise<HttpResponse> {
    const response = await this.stream(exchange);
    const body = await text(response);
    const isJson = response.headers['content-type']?.includes('json') === true;
    return {
      status: response.statusCode ?? 0,
      date: Date.parse(response.headers.date ?? '') || Date.now(),
      body: isJson ? (JSON.parse(body) as unknown) : body,
    };
  }

  stream({ method, url, headers, body, timeoutMs, idleMs, signal }: HttpRequest): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    return new Promise((resolve, reject) => {
      const allHeaders = {
        'content-type': 'application/json',
        'content-length': Buffer.byteLength(payload),
        ...headers,
      };
      const sent = request(url, { method, agent: this, headers: allHeaders, signal }, resolve).on('error', reject);
      const giveUp = (): void => {
        const late = new HttpTimeout(url, Boolean(sent.socket));
        // A request that still waits for its tunnel would report the deadline only once it had one.
        reject(late);
        sent.destroy(late);
      };
      const deadline = setTimeout(giveUp, timeoutMs).unref();
      if (idleMs !== undefined) sent.setTimeout(idleMs, giveUp);
      sent.on('close', () => clearTimeout(deadline)).end(payload);
    });
  }

  override keepSocketAlive(socket: Duplex): boolean {
    return !this.shell.tunnelsAreScarce && Boolean(super.keepSocketAlive(socket));
  }

  override createConnection(options: RequestOptions, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.take(options.host ?? '', Number(options.port)).then(
      (socket) => done(null, socket),
      (error: Error) => done(error, undefined as never),
    );
  }

  private take(host: string, port: number): Promise<Duplex> {
    const spares = this.spares.get(`${host} ${port}`);
    const [spare] = spares ?? [];
    if (!spare) return this.open(host, port);
    spares?.delete(spare);
    return spare.catch((error: Error) => (this.shell.tunnelsAreScarce ? this.open(host, port) : Promise.reject(error)));
  }

  private async open(host: string, port: number, isSpare = false): Promise<Duplex> {
    const socket = await this.shell.tunnel(host, port, isSpare);
    const secureContext = await this.context.catch((error: unknown) => {
      socket.destroy();
      throw error;
    });
    const server = `${host} ${port}`;
    // A load balancer may choose its backends by the name.
    const servername = isIP(host) ? undefined : host;
    return connect({ socket, host, servername, secureContext, session: this.sessions.get(server) }).on(
      'session',
      (session) => this.sessions.set(server, session),
    );
  }
}
