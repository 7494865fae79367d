/** What a backup says of itself. */
export interface BackupHeader {
  readonly cluster: string;
  readonly ca: string;
  readonly version: string;
  readonly takenAt: string;
  /** The names of the hosts that were on record. */
  readonly nodes: readonly string[];
  /** The CAs, the service account keys, and the API server's encryption and audit configs: base64 by path. */
  readonly files: Readonly<Record<string, string>>;
}
