import type { Author } from './author.js';

/** What the operator asked for, beyond the Clusterfile. Hosts are addresses. */
export type PlanRequest = Permissions &
  Readonly<
    // `plan` and `apply`: all that the Clusterfile says.
    | ({ kind: 'clusterfile' } & ClusterfileOptions)
    // A command that names its own hosts. No other host joins or leaves.
    // With `rebuild`, they are wiped and join again, however healthy they look.
    // With `move`, the operator says that a recorded host is at that address now.
    | { kind: 'hosts'; hosts: readonly string[]; rebuild?: true; move?: true }
    // Either both hosts change, or neither. `endpoint` is the new host as the operator wrote it.
    | { kind: 'replace'; leaving: string; arriving: string; endpoint: string }
    // From `watch`: a host has failed, and a spare may take its place.
    | { kind: 'failover'; failed: string; spare: string | undefined }
    // Work on hosts that stay. It leaves those in maintenance alone, except these. `command` is that of `node reboot`.
    | { kind: 'in-place'; hosts: readonly string[]; author?: Omit<Author, 'at'>; command?: string }
    // No host joins or leaves.
    | { kind: 'observe' }
  >;

/** What any command may allow, and who asks. */
interface Permissions {
  /** Hosts that may be removed without logging in to them. */
  readonly force?: readonly string[];
  /** Hosts whose new key the operator accepts, and with it that their old disk is gone. */
  readonly acceptedKeys?: readonly string[];
  /** Hosts that may be wiped and joined again, or come back after `node remove`. */
  readonly rejoin?: readonly string[];
  readonly ignoreBudgets?: boolean;
  /** The ID of the state folder that asks. Hosts that another has added may be missing from an old Clusterfile. */
  readonly folder?: string;
  /** The absolute path of the Clusterfile. */
  readonly file?: string;
}

interface ClusterfileOptions {
  readonly allowMassRemoval?: boolean;
  /** The Clusterfile is current, whoever has added hosts since it was last applied from here. */
  readonly upToDate?: boolean;
  /** Application images that are to run again, though they are installed. */
  readonly rerun?: readonly string[];
}

export const OBSERVE_ONLY: PlanRequest = { kind: 'observe' };

/** For a rollout that is not the Clusterfile's. */
export const IN_PLACE: PlanRequest = { kind: 'in-place', hosts: [] };

/** Whether this host may join or leave. */
export function isInScope(request: PlanRequest, address: string): boolean {
  switch (request.kind) {
    case 'clusterfile':
      return true;
    case 'hosts':
      return request.hosts.includes(address);
    case 'replace':
      return address === request.leaving || address === request.arriving;
    case 'failover':
      return address === request.failed || address === request.spare;
    case 'in-place':
    case 'observe':
      return false;
  }
}
