/** One way to log in to a host. A field that the user did not give is absent, and gets its default when we connect. */
export interface Login {
  readonly user?: string;
  readonly port?: number;
  /** For the login, and for sudo when the user is not root. */
  readonly password?: string;
  /** An absolute path. */
  readonly keyPath?: string;
  readonly keyData?: string;
  readonly keyPassphrase?: string;
}

export const DEFAULT_USER = 'root';
export const DEFAULT_PORT = 22;
