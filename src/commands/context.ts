import type { RunHooks } from '../apply/run-plan.js';
import type { Text } from '../model/advice.js';
import type { Author } from '../model/author.js';
import type { DesiredCluster } from '../model/desired.js';
import type { RunOutcome } from '../model/event.js';
import type { ClusterRecord } from '../model/record.js';
import type { Consent } from '../model/step-traits.js';
import type { Plan } from '../model/step.js';
import type { GatherOptions } from '../session/gather-input.js';
import type { Session } from '../session/session.js';

/** A cluster as its record and its Clusterfile describe it. */
export interface LoadedCluster {
  readonly record: ClusterRecord;
  readonly desired: DesiredCluster;
  /** The absolute path of the Clusterfile, unless `desired` is from the record because that could not be read. */
  readonly file?: string;
  /** Faults in the file that do not stop it from being used. */
  readonly warnings: readonly string[];
}

/** All that a command may use. The terminal and the files are interfaces, so the simulation can run the real commands. */
export interface CommandContext {
  readonly cluster: LoadedCluster;
  readonly session: Session;
  readonly operator: Operator;
  readonly files: ClusterfileAccess;
  /** Who runs it: `user@machine`, and the ID of their state folder. */
  readonly author: Omit<Author, 'at'>;
  /** False in a dry run, and for a read-only command. */
  readonly mayChange: boolean;
  readonly flags: SharedFlags;
  /** Reads the secrets that a Clusterfile refers to. */
  readonly fillSecrets: (desired: DesiredCluster) => Promise<DesiredCluster>;
}

/** The flags that shape the plan of any command. */
interface SharedFlags {
  readonly acceptNewHostKey?: readonly string[];
  readonly drainTimeout?: number;
  readonly deleteLocalData?: boolean;
  readonly ignoreBudgets?: boolean;
  readonly waitForReplacements?: boolean;
}

/** Whoever runs the command. */
export interface Operator extends Pick<GatherOptions, 'acceptsKey' | 'asksLogin'> {
  showPlan(plan: Plan): void;
  /** Returns what they have confirmed beyond the plan itself. Throws a refusal if they do not agree to it. */
  confirm(plan: Plan): Promise<readonly Consent[]>;
  /** Shows a run's progress, and may interrupt it. */
  supervise(plan: Plan, run: (control: RunHooks) => Promise<RunOutcome>): Promise<RunOutcome>;
  say(text: Text): void;
  warn(text: Text): void;
}

export interface ClusterfileAccess {
  read(path: string): Promise<string>;
  write(path: string, text: string): Promise<void>;
  /** Throws if a write would fail. */
  requireWritable(path: string): Promise<unknown>;
}

export interface CommandResult {
  readonly plan: Plan;
  /** A dry run has none. */
  readonly outcome?: RunOutcome;
}
