/** One way to log in to a host. A field that the user did not give is absent, and gets its default when we connect. */
export interface Login {
  readonly user?: string;
  readonly port?: number;
  /** For the login, and for sudo unless that has its own. */
  readonly password?: string;
  readonly sudoPassword?: string;
  /** An absolute path. */
  readonly keyPath?: string;
  readonly keyData?: string;
  readonly keyPassphrase?: string;
  /** As in OpenSSH: `[user@]host[:port]`, several with commas between, or `none`. */
  readonly proxyJump?: string;
  /** Where secrets come from that the file does not spell out. Once resolved, the fields above hold their values. */
  readonly references?: Readonly<Partial<Record<SecretField, SecretReference>>>;
}

export type SecretField = 'password' | 'sudoPassword' | 'keyPassphrase';

/** A `file` is an absolute path, and a `command` runs in the folder of the Clusterfile. */
export interface SecretReference {
  readonly from: 'env' | 'file' | 'command';
  readonly source: string;
}

export const DEFAULT_USER = 'root';
export const DEFAULT_PORT = 22;
