import { imageError } from '../errors.js';
import { canonicalRegistry, parseReference, type RemoteName } from '../reference.js';
import { authorize } from './authorize.js';
import { findLogin, type StoredLogin } from './credentials.js';
import { type RegistryResponse, send } from './http.js';
import type { RegistryOptions } from './options.js';

/** One repository of a registry. It logs in when it is asked to, and again when its token has expired. */
export class Repository {
  readonly name: RemoteName;
  private readonly base: URL;
  private login?: Promise<StoredLogin | undefined>;
  private authorization?: string;

  constructor(
    private readonly reference: string,
    private readonly options: RegistryOptions,
  ) {
    this.name = parseReference(reference);
    const isPlain = options.plainHttp?.map(canonicalRegistry).includes(this.name.registry);
    this.base = new URL(`${isPlain ? 'http' : 'https'}://${this.name.registry}/v2/${this.name.repository}/`);
  }

  /** Resolves with a 200, or with a 206 or 416 in answer to a range. */
  async get(path: string, headers: Readonly<Record<string, string>>): Promise<RegistryResponse> {
    const url = new URL(path, this.base);
    const registry = { host: this.name.registry, isBlob: path.startsWith('blobs/') };
    const ask = (): Promise<RegistryResponse> =>
      send({ url, headers, authorization: this.authorization, registry }, this.options);

    let response = await ask();
    // A server that we were redirected to has no claim to the registry's login.
    if (response.status === 401 && response.url.origin === url.origin) {
      response.discard();
      const login = await (this.login ??= findLogin(this.name));
      const authorization = await authorize(response, this.name, login?.credentials, this.options);
      if (authorization !== undefined) {
        this.authorization = authorization;
        response = await ask();
      }
    }
    if (response.status === 200 || ('range' in headers && [206, 416].includes(response.status))) return response;
    response.discard();
    throw await this.explain(response, path);
  }

  private async explain({ status, url }: RegistryResponse, path: string): Promise<Error> {
    const { registry } = this.name;
    if (status === 404) {
      const missing = path.startsWith('blobs/') ? `a part of ${this.reference}` : this.reference;
      return imageError(
        'image-not-found',
        `${registry} does not have ${missing}.`,
        'Check its name and tag, or push it.',
      );
    }
    if ((status === 401 || status === 403) && url.origin === this.base.origin) {
      const login = await this.login;
      const who = login ? `to the login in ${login.file}` : 'without a login';
      const next = `Check the image's name, and log in with sealos login, or: docker login ${registry}`;
      return imageError('image-denied', `${registry} refuses ${this.reference} ${who}.`, next);
    }
    const next = status === 407 ? 'Put the login in the proxy URL.' : 'Check that it is an OCI registry.';
    return imageError(
      'image-registry',
      `The request to ${url.host} for ${this.reference} was answered ${status}.`,
      next,
    );
  }
}
