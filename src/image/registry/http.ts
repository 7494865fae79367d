import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { messageOf, type OperatorError } from '../../model/problem.js';
import { codeOf } from '../../util/error-code.js';
import { imageError, shown } from '../errors.js';
import { MAX_DOCUMENT_BYTES } from '../manifest.js';
import type { RegistryOptions } from './options.js';
import { TransientError } from './retry.js';
import { routeToRegistry } from './route.js';

export interface RegistryRequest {
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  /** Goes to the origin of `url`, and to no other. So does `form`. */
  readonly authorization?: string;
  readonly form?: URLSearchParams;
  /** The registry that is asked, if it is one. A blob needs no TLS, because its digest is checked. */
  readonly registry?: { readonly host: string; readonly isBlob: boolean };
}

export interface RegistryResponse {
  /** After redirects. */
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Read it, or call `discard`. */
  readonly body: AsyncIterable<Buffer>;
  discard(): void;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const MAX_REDIRECTS = 10;

/** Follows redirects. A busy or failing server is a TransientError, and any other status is an answer. */
export async function send(request: RegistryRequest, options: RegistryOptions): Promise<RegistryResponse> {
  const { headers, url: first } = request;
  const refuse = (how: string): Error =>
    imageError('image-redirect', `${first.host} redirects ${how}.`, "Check the registry's storage and proxy settings.");

  for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await exchange(url.origin === first.origin ? { ...request, url } : { url, headers }, options);
    const { location, 'retry-after': retryAfter } = response.headers;
    if (response.status >= 500 || response.status === 429 || response.status === 408) {
      response.discard();
      const next = response.status === 429 ? 'Log in with docker login, or try again later.' : 'Try again later.';
      throw new TransientError(`${url.host} answered ${response.status}.`, next, Number(retryAfter) * 1000 || 0);
    }
    if (!REDIRECTS.includes(response.status) || location === undefined) return response;

    response.discard();
    const target = URL.canParse(location, url.href) ? new URL(location, url) : undefined;
    const allowed = ['https:', request.registry?.isBlob ? 'http:' : url.protocol];
    if (!target || !allowed.includes(target.protocol)) throw refuse('to an address without TLS');
    url = target;
  }
  throw refuse('in a loop');
}

export async function readDocument(response: RegistryResponse): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response.body) {
    if ((bytes += chunk.length) > MAX_DOCUMENT_BYTES) {
      throw imageError(
        'image-registry',
        `${response.url.host} sent too long an answer.`,
        'Check that it is a registry.',
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function exchange(
  { url, headers, authorization, form, registry }: RegistryRequest,
  options: RegistryOptions,
): Promise<RegistryResponse> {
  const { stallTimeoutMs = 30_000 } = options;
  const abort = new AbortController();
  const route = await routeToRegistry(url, options, abort.signal);

  /** Only the server's time counts: no clock runs while the caller is busy with a chunk. */
  const awaited = <T>(work: Promise<T>): Promise<T> => {
    let timer: NodeJS.Timeout;
    const stalled = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`silent for ${stallTimeoutMs / 1000} s`)), stallTimeoutMs);
    });
    return Promise.race([work, stalled])
      .finally(() => clearTimeout(timer))
      .catch((error: unknown) => {
        abort.abort();
        throw connectionError(route.name, error, url.protocol === 'https:' ? registry?.host : undefined);
      });
  };

  const message = await awaited(
    new Promise<IncomingMessage>((resolve, reject) => {
      const allHeaders = {
        'user-agent': 'muster',
        ...headers,
        ...(authorization !== undefined && { authorization }),
        ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
      };
      (url.protocol === 'https:' ? https : http)
        .request(url, { ...route.connection, method: form ? 'POST' : 'GET', headers: allHeaders }, resolve)
        .on('error', reject)
        .end(form?.toString());
    }),
  );

  const discard = (): void => void message.destroy();
  async function* body(): AsyncGenerator<Buffer> {
    const chunks = message[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
    try {
      for (let next = await awaited(chunks.next()); !next.done; next = await awaited(chunks.next())) yield next.value;
    } finally {
      discard();
    }
  }
  return { url, status: message.statusCode ?? 0, headers: message.headers, body: body(), discard };
}

/** `registry` is the name under which --plain-http would apply to this connection. */
function connectionError(server: string, error: unknown, registry: string | undefined): OperatorError {
  const code = codeOf(error) ?? '';
  const cause = shown(messageOf(error) || code);
  if (/CERT|SIGNATURE|ISSUER/.test(code)) {
    const next = "Check the server's name, and name its CA's file with --registry-ca, or in NODE_EXTRA_CA_CERTS.";
    return imageError('image-tls', `The certificate of ${server} is not trusted: ${cause}.`, next);
  }
  if (code === 'EPROTO' || code.startsWith('ERR_SSL')) {
    const next = registry ? `If that is intended, give: --plain-http ${registry}` : 'Check its URL and its port.';
    return imageError('image-tls', `${server} does not speak TLS.`, next);
  }
  // A registry without TLS, and without a port in its name, listens on 80 and not on 443.
  const mayBePlain = registry !== undefined && code === 'ECONNREFUSED' && !/:\d+$/.test(registry);
  const next = [
    'Check the network and HTTPS_PROXY, or load an archive of the image with: muster load -i FILE',
    ...(mayBePlain ? [`If the registry has no TLS, give: --plain-http ${registry}`] : []),
  ].join('\n');
  return new TransientError(`The connection to ${server} failed: ${cause}.`, next);
}
