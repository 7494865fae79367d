import type { Author } from './author.js';

// Maintenance and reboots: the work for which a host goes down on purpose, and stays in the cluster.

export const DEFAULT_BOOT_TIMEOUT_MS = 900_000;
export const DEFAULT_RUN_TIMEOUT_MS = 1_800_000;

/** What the record says of one host. */
export interface HostUpkeep {
  /** It is recorded after the drain, so a host that has it may be switched off. */
  readonly maintenance?: Author;
  /** Every host of a `node reboot` gets it before the first step, and loses it once it is back in service. */
  readonly reboot?: DueReboot;
}

export interface DueReboot extends Author {
  /** The addresses that the command named, sorted, or none for `--all`. A command that names the same resumes it. */
  readonly named: readonly string[];
  readonly begun?: BegunReboot;
}

/** It is recorded just before the host is told to reboot. */
export interface BegunReboot {
  /** The boot that is to end. Any other shows that the host has rebooted. */
  readonly bootId: string;
  /** Until this time, the host's silence is no sign of a failure. */
  readonly until: number;
  /** Those that had a ready pod on it. */
  readonly daemonSets: readonly string[];
}

export interface Boot {
  readonly id: string;
  /** It is shutting down, or a job that may shut it down still runs. */
  readonly isEnding: boolean;
  /** Whether its distribution asks for a reboot. Absent if that was not asked, or it has no way to say. */
  readonly isRebootRequired?: boolean;
}

export type UpkeepAction = Readonly<
  | { kind: 'begin-maintenance' }
  | { kind: 'end-maintenance'; uncordons: boolean }
  // `down` are the addresses of the hosts that were down already when the plan was made.
  | { kind: 'check-health'; down: readonly string[] }
  // The command is in the request, since it may hold a secret.
  | { kind: 'run-command'; timeoutMs: number }
  | { kind: 'reboot'; timeoutMs: number; ifRequired?: true }
  | { kind: 'await-host'; timeoutMs: number }
  | { kind: 'cancel-reboot' }
>;
