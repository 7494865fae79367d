import { imageError } from '../errors.js';
import { fieldsOf, parseJson, textOf } from '../json.js';
import type { RemoteName } from '../reference.js';
import type { Credentials } from './credentials.js';
import { readDocument, type RegistryRequest, type RegistryResponse, send } from './http.js';
import type { RegistryOptions } from './options.js';

/** The Authorization header that answers a registry's 401, or undefined if these credentials earn none. */
export async function authorize(
  refusal: RegistryResponse,
  name: RemoteName,
  credentials: Credentials | undefined,
  options: RegistryOptions,
): Promise<string | undefined> {
  const challenge = refusal.headers['www-authenticate'] ?? '';
  if (!/(^|,)\s*bearer\s/i.test(challenge)) return basic(credentials);

  const parameters = parametersOf(challenge.slice(challenge.search(/bearer\s/i)));
  const realm = parameters.get('realm') ?? '';
  const url = URL.canParse(realm) ? new URL(realm) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== refusal.url.protocol) {
    const message = `${name.registry} names no token service with TLS, so no login was sent.`;
    throw imageError('image-registry', message, "Set the registry's token realm to an https URL.");
  }
  const service = parameters.get('service');
  const query = { ...(service !== undefined && { service }), scope: `repository:${name.repository}:pull` };

  const response = await send(tokenRequest(url, query, credentials), options);
  const answer = fieldsOf(parseJson(await readDocument(response)));
  const token = textOf(answer.token) ?? textOf(answer.access_token);
  return response.status === 200 && token !== undefined ? `Bearer ${token}` : undefined;
}

function tokenRequest(
  realm: URL,
  query: Record<string, string>,
  credentials: Credentials | undefined,
): RegistryRequest {
  if (credentials !== undefined && 'refreshToken' in credentials) {
    const grant = { grant_type: 'refresh_token', refresh_token: credentials.refreshToken, client_id: 'muster' };
    return { url: realm, form: new URLSearchParams({ ...query, ...grant }) };
  }
  const url = new URL(realm);
  for (const [key, value] of Object.entries(query)) url.searchParams.set(key, value);
  return { url, authorization: basic(credentials) };
}

function basic(credentials: Credentials | undefined): string | undefined {
  if (credentials === undefined || 'refreshToken' in credentials) return undefined;
  return `Basic ${Buffer.from(`${credentials.username}:${credentials.password}`).toString('base64')}`;
}

/** Another challenge may follow in the same header, so the first of each name counts. */
function parametersOf(challenge: string): Map<string, string> {
  const matches = [...challenge.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]*))/g)].reverse();
  return new Map(matches.map(([, name = '', quoted, bare = '']) => [name.toLowerCase(), quoted ?? bare]));
}
