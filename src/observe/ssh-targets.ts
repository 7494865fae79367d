import type { DesiredHost } from '../model/desired.js';
import type { Login } from '../model/login.js';
import type { ClusterRecord } from '../model/record.js';
import type { SshTarget } from '../model/shell.js';

/** Knows how to log in to each address, and which key to expect there. */
export class SshTargets {
  /** Keys that the operator has accepted in this run. They override the record. */
  readonly accepted = new Map<string, string>();
  /** Logins that the operator has typed in this run. */
  readonly typed = new Map<string, Login>();
  private readonly listed = new Map<string, Login>();

  constructor(
    private readonly record: () => ClusterRecord,
    /** Keys of hosts that we have logged in to, but that are not in the record. */
    readonly pins: Map<string, string>,
    private readonly flags: Login = {},
  ) {}

  list({ hosts }: { readonly hosts: readonly Pick<DesiredHost, 'address' | 'login'>[] }): void {
    for (const { address, login } of hosts) this.listed.set(address, login);
  }

  /** The command line's login comes first, then the Clusterfile's, then those on record. */
  of(address: string): SshTarget {
    const recorded = this.record().hosts.get(address);
    const listed = this.listed.get(address);
    const known = [...(listed ? [listed] : []), ...(recorded?.logins ?? [])];
    const flagged = Object.keys(this.flags).length > 0 ? [withFlags(known[0] ?? {}, this.flags)] : [];
    const typed = this.typed.get(address);
    const logins = [...(typed ? [typed] : []), ...flagged, ...known];
    return {
      address,
      logins: logins.length > 0 ? logins : [{}],
      pinnedKey: this.accepted.get(address) ?? (recorded?.hostKey || this.pins.get(address)),
    };
  }
}

function withFlags(login: Login, flags: Login): Login {
  // Key data takes precedence over a key file, so it is dropped when the command line names a file.
  const { keyData, ...withoutKeyData } = login;
  return { ...(flags.keyPath === undefined ? login : withoutKeyData), ...flags };
}
