import { setTimeout as sleep } from 'node:timers/promises';
import { ETCD_FULL, etcdCorrupt } from '../model/health.js';
import { OperatorError, type Problem } from '../model/problem.js';
import type { Shell, ShellOpener } from '../model/shell.js';
import { readCredentials } from '../ssh/tunnel/credentials.js';
import { type HttpRequest, type HttpResponse, MAX_CONNECTIONS, TunnelledHttps } from '../ssh/tunnel/https.js';
import {
  isPermanentNoRoute,
  type Master,
  MasterFailover,
  type Masters,
  NoRoute,
} from '../ssh/tunnel/master-failover.js';
import { formatEndpoint } from '../util/address.js';
import { type Clock, retryUntilDeadline } from '../util/clock.js';
import { tlsIdentityFrom } from './kubeconfig.js';
import { parseWebhookError } from './webhook-error.js';

/** The master through which the API is reached, and the credentials that were read from it. */
export interface ApiAccess {
  readonly master: Master;
  readonly kubeconfig: string;
  readonly ca: string;
}

interface Route extends ApiAccess {
  readonly https: TunnelledHttps;
  readonly base: string;
  /** Throws unless the server is ready. It uses its own connections, so it never waits behind another request. */
  readonly checkReady: () => Promise<void>;
}

const READ_MS = 10_000;
/** An admission webhook may take 30 s, and the API server itself gives up on a write after 34 s. */
const WRITE_MS = 40_000;
const READY_MS = 4000;
/** Long enough for etcd to elect a new leader, and for the API servers to notice. */
const RETRY_MS = 20_000;

/** Sends requests to the Kubernetes API. Each must be safe to repeat, because it is retried if its master fails. */
export class Api {
  private readonly failover: MasterFailover<Route>;
  private expectedRequests = 1;

  constructor(
    shells: ShellOpener,
    masters: Masters,
    private readonly port: () => number,
    private readonly clock: Clock,
  ) {
    this.failover = new MasterFailover('the Kubernetes API', shells, masters, (shell, master) =>
      this.open(shell, master),
    );
  }

  /** Opens a route, with connections for a batch of requests. A failure is left for the first of them to find. */
  preconnect(): void {
    this.expectedRequests = MAX_CONNECTIONS;
    this.failover.through(() => Promise.resolve()).catch(() => undefined);
  }

  access(): Promise<ApiAccess> {
    return this.withRetry((route) => Promise.resolve(route));
  }

  /** One try, with no waiting for a server that is starting. */
  async isReady(): Promise<boolean> {
    try {
      return await this.failover.through(() => Promise.resolve(true));
    } catch (error) {
      if (error instanceof NoRoute) return false;
      throw error;
    } finally {
      // /readyz is checked only when a route is opened, so the next call must open one.
      this.failover.reset();
    }
  }

  reroute(): void {
    this.failover.reset();
  }

  /** Returns the response whatever its status, unless the status means that this server is unavailable. */
  send(method: string, path: string, body?: unknown, headers?: HttpRequest['headers']): Promise<HttpResponse> {
    return this.withRetry(async (route) => {
      const request = { method, url: route.base + path, body, headers };
      const response = await (method === 'GET'
        ? route.https.send({ ...request, timeoutMs: READ_MS })
        : write(route, request));
      if (isUnavailable(response)) throw apiError(method, path, response);
      return response;
    });
  }

  /** Throws unless the status is a success or one of `tolerated`. */
  expect(method: string, path: string, body?: unknown, ...tolerated: number[]): Promise<HttpResponse> {
    const headers = method === 'PATCH' ? { 'content-type': 'application/merge-patch+json' } : undefined;
    return this.expectWith(headers, method, path, body, ...tolerated);
  }

  async expectWith(
    headers: HttpRequest['headers'],
    method: string,
    path: string,
    body: unknown,
    ...tolerated: number[]
  ): Promise<HttpResponse> {
    const response = await this.send(method, path, body, headers);
    if (response.status >= 300 && !tolerated.includes(response.status)) throw apiError(method, path, response);
    return response;
  }

  async get<Item>(path: string): Promise<Item | undefined> {
    const response = await this.expect('GET', path, undefined, 404);
    return response.status === 404 ? undefined : (response.body as Item);
  }

  /** With a `uid`, a newer object of the same name is left alone. */
  async delete(path: string, options: { uid?: string; gracePeriodSeconds?: number } = {}): Promise<void> {
    const { uid, gracePeriodSeconds } = options;
    await this.expect('DELETE', path, { gracePeriodSeconds, preconditions: uid && { uid } }, 404, 409);
  }

  /** Lists every page. A kind that the server does not know has no items. `convert` also gets the server's time. */
  async list<Item, Result>(
    path: string,
    convert: (item: Item, now: number) => Result,
    query: Readonly<Record<string, string>> = {},
    headers?: HttpRequest['headers'],
  ): Promise<Result[]> {
    const results: Result[] = [];
    let page = '';
    do {
      const search = new URLSearchParams({ ...query, limit: '500', continue: page });
      const { status, body, date } = await this.expectWith(
        headers,
        'GET',
        `${path}?${search.toString()}`,
        undefined,
        404,
      );
      if (status === 404) break;
      // Kubernetes 1.30 leaves `items` out of an empty list of admission policies.
      const { items, metadata } = body as { items?: Item[] | null; metadata: { continue?: string } };
      results.push(...(items ?? []).map((item) => convert(item, date)));
      page = metadata.continue ?? '';
    } while (page !== '');
    return results;
  }

  private withRetry<Result>(use: (route: Route) => Promise<Result>): Promise<Result> {
    const options = { timeoutMs: RETRY_MS, pauseMs: 300, isPermanent: isPermanentNoRoute };
    return retryUntilDeadline(this.clock, options, () => this.failover.through(use));
  }

  private async open(shell: Shell, master: Master): Promise<Route> {
    const reading = readCredentials(shell, master, ['admin.conf']).then(([kubeconfig = '']) => ({
      kubeconfig,
      identity: tlsIdentityFrom(kubeconfig),
    }));
    const https = new TunnelledHttps(
      shell,
      reading.then(({ identity }) => identity),
    );
    https.preconnect(master.nodeAddress, this.port(), this.expectedRequests);
    this.expectedRequests = 1;
    const { kubeconfig, identity } = await reading;
    const base = `https://${formatEndpoint(master.nodeAddress, this.port())}`;
    const requireReady = async (through: TunnelledHttps): Promise<void> => {
      const { status } = await through.send({ method: 'GET', url: `${base}/readyz`, timeoutMs: READY_MS });
      if (status !== 200) throw new Error(`the API server on ${master.address} is not ready (HTTP ${status})`);
    };
    await requireReady(https);
    let readinessClient: TunnelledHttps | undefined;
    const checkReady = (): Promise<void> => requireReady((readinessClient ??= new TunnelledHttps(shell, identity)));
    return { master, kubeconfig, ca: identity.ca, https, base, checkReady };
  }
}

/** A write may wait up to 40 s for a webhook. /readyz is checked meanwhile, so that a frozen server fails early. */
async function write({ https, checkReady }: Route, request: Omit<HttpRequest, 'timeoutMs'>): Promise<HttpResponse> {
  const [answered, abandoned] = [new AbortController(), new AbortController()];
  const watchServer = async (): Promise<never> => {
    for (;;) {
      await sleep(READ_MS - READY_MS, undefined, { signal: answered.signal, ref: false });
      await checkReady();
    }
  };
  try {
    return await Promise.race([
      https.send({ ...request, timeoutMs: WRITE_MS, signal: abandoned.signal }),
      watchServer(),
    ]);
  } catch (error) {
    abandoned.abort();
    throw error;
  } finally {
    answered.abort();
  }
}

function isUnavailable(response: HttpResponse): boolean {
  // Retrying on another server would not help: it calls the same webhook.
  if (parseWebhookError(responseMessage(response))) return false;
  if (findAlarm(response)) return false;
  // A server that has just restarted forbids everything until it has loaded the RBAC rules.
  if (response.status === 403) return /cannot \w+ (resource|path)/.test(responseMessage(response));
  return response.status > 500 || (response.status === 500 && /etcd|rpc/.test(responseMessage(response)));
}

/** The alarm of etcd that a write has run into. */
function findAlarm(response: HttpResponse): Problem | undefined {
  const message = response.status >= 500 ? responseMessage(response) : '';
  if (message.includes('database space exceeded')) return ETCD_FULL;
  return message.includes('corrupt cluster') ? etcdCorrupt() : undefined;
}

export function responseMessage({ body }: HttpResponse): string {
  return typeof body === 'string' ? body : ((body as { message?: string }).message ?? '');
}

export function apiError(method: string, path: string, response: HttpResponse): OperatorError {
  const alarm = findAlarm(response);
  if (alarm) return new OperatorError(alarm);
  const request = `${method} ${path.split('?')[0]}`;
  return (
    parseWebhookError(responseMessage(response), request) ??
    new OperatorError({
      code: 'api-error',
      message: `The Kubernetes API answered ${request} with ${response.status}: ${responseMessage(response)}`,
      next: 'Run the same command again once that is fixed.',
    })
  );
}
