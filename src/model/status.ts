import type { Text } from './advice.js';
import type { Role } from './desired.js';
import type { LogName } from './health.js';
import type { LockHolder } from './lock-holder.js';
import type { Member } from './observed.js';
import type { Problem } from './problem.js';
import type { Blocked } from './step.js';

export type HostState =
  | 'ready'
  | 'not-ready'
  | 'unreachable'
  | 'joining'
  | 'removing'
  | 'reinstalled'
  | 'orphan'
  | 'removed-not-wiped'
  | 'returned'
  | 'spare';

export interface HostStatus {
  readonly address: string;
  readonly name: string;
  readonly role: Role;
  readonly state: HostState;
  /** False for a Node or etcd member that muster did not add. */
  readonly managed: boolean;
  readonly leaseAgeMs?: number;
  readonly notes: readonly string[];
  readonly maintenance?: { readonly who: string; readonly since: string };
  /** The command that leaves this state. */
  readonly next?: Text;
}

export type ActiveRun = Pick<LockHolder, 'who' | 'command' | 'since' | 'step'>;

export interface Finding extends Problem, Partial<Pick<Blocked, 'host' | 'name' | 'wholeCluster'>> {
  /** Set where the host's state says the same. */
  readonly state?: HostState;
  /** The log on that host whose last error the message quotes. */
  readonly log?: LogName;
}

export interface Status {
  readonly cluster: string;
  readonly healthy: boolean;
  readonly version?: string;
  readonly etcd: {
    readonly quorum: boolean;
    readonly external: boolean;
    readonly members: readonly (Pick<Member, 'id' | 'name' | 'healthy' | 'unknown' | 'learner' | 'leader'> & {
      readonly sizeBytes?: number;
    })[];
  };
  /** `holders` are the names of the masters that have the address. One should. */
  readonly apiVip?: { readonly address: string; readonly holders: readonly string[] };
  readonly hosts: readonly HostStatus[];
  readonly failures: readonly { readonly host: string; readonly since: string }[];
  /** All that is wrong, causes before their effects. */
  readonly problems: readonly Finding[];
  readonly warnings: readonly Text[];
  /** The run that is changing the cluster now. */
  readonly running?: ActiveRun;
}
