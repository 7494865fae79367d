export interface RegistryOptions {
  /** Registries, as `host` or `host:port`, that are spoken to without TLS. There is no falling back to it. */
  readonly plainHttp?: readonly string[];
  /** A PEM file of authorities to trust, besides Node's own and those of NODE_EXTRA_CA_CERTS. */
  readonly caFile?: string;
  /** Ask the registry what a tag stands for, even if the cache knows. */
  readonly refresh?: boolean;
  /** How long a server may stay silent. Default: 30 s. */
  readonly stallTimeoutMs?: number;
  /** The pauses before each new attempt. The count starts again whenever a download has got further. */
  readonly retryDelaysMs?: readonly number[];
}
