import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { checkServerIdentity, rootCertificates } from 'node:tls';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { imageError } from '../errors.js';
import type { RegistryOptions } from './options.js';

export interface RegistryRoute {
  /** For messages. A URL's query may hold a signature, and a proxy's URL a password, so it has neither. */
  readonly name: string;
  readonly connection: Pick<RequestOptions, 'agent' | 'ca' | 'signal' | 'checkServerIdentity'>;
}

/** How to reach a URL: directly or through the environment's proxy, and whom to trust. */
export async function routeToRegistry(
  url: URL,
  { caFile }: RegistryOptions,
  signal: AbortSignal,
): Promise<RegistryRoute> {
  const ca = caFile === undefined ? undefined : await authorities(caFile);
  const proxy = getProxyForUrl(url.origin);
  if (proxy === '') return { name: url.host, connection: { agent: false, ca, signal } };

  if (!/^https?:/.test(proxy) || !URL.canParse(proxy)) {
    const next = 'Set HTTPS_PROXY and HTTP_PROXY to http://HOST:PORT, or list the registry in NO_PROXY.';
    throw imageError('image-proxy', `The proxy for ${url.host} is not an http or https URL.`, next);
  }
  const Agent = url.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent;
  const name = `${url.host} (through the proxy ${new URL(proxy).host})`;
  const agent = new Agent(proxy, { ca, signal });
  // In its tunnel the agent would check the certificate of a bare IP address against "localhost".
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return { name, connection: { agent, ca, signal, checkServerIdentity: (_, peer) => checkServerIdentity(host, peer) } };
}

/** Naming any authority turns off Node's own and the environment's, so they are named as well. */
async function authorities(caFile: string): Promise<string[]> {
  const read = (path: string | undefined): Promise<string> => readFile(path ?? '', 'utf8').catch(() => '');
  const own = await read(caFile);
  if (!own.includes('-----BEGIN CERTIFICATE-----')) {
    throw imageError('image-ca', `No certificate can be read from ${caFile}.`, "Give the path of the CA's PEM file.");
  }
  return [...rootCertificates, own, await read(process.env.NODE_EXTRA_CA_CERTS)].filter(Boolean);
}
