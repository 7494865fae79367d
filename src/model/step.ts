import type { Text } from './advice.js';
import type { BundledImage } from './bundle.js';
import type { CaRotationAction } from './ca-rotation.js';
import type { EncryptionAction } from './encryption.js';
import type { EndpointAction } from './endpoint-change.js';
import type { HostRepair } from './health.js';
import type { HookAction } from './hook.js';
import type { FirewallRules, HostSetup } from './host-setup.js';
import type { MoveAction } from './move.js';
import type { Fence } from './observed.js';
import type { PackagedCommand } from './packages.js';
import type { Problem } from './problem.js';
import type { ForceReason, NodeRole, Phase, Restore } from './record.js';
import type { RegistryAction } from './registry.js';
import type { Program } from './release.js';
import type { FileChange, RolloutAction } from './rollout.js';
import type { UpkeepAction } from './upkeep.js';
import type { VipAction } from './vip.js';
import type { WipeScope } from './wipe.js';
import type { Impact, Named } from './workload.js';

export interface Joining {
  readonly role: NodeRole;
  readonly nodeAddress: string;
  readonly standsInFor?: string;
}

export type StepAction = Readonly<
  | ({ kind: 'init'; version: string } & Joining)
  // `masters` are node addresses, for a worker's balancer.
  | ({ kind: 'join'; masters: readonly string[] } & Joining)
  | { kind: 'pre-pull'; version: string; nodeAddress: string; role: Joining['role'] }
  | ({ kind: 'undo-join' } & WipeScope)
  | { kind: 'balancer'; masters: readonly string[] }
  // A host that `stays` is drained for work on it, and keeps its local volumes.
  | { kind: 'cordon'; stays?: true; operation?: 'upgrade' | 'maintenance' | 'reboot' }
  // A drain that is `forced` may end the processes of pods that a dead runtime cannot.
  | { kind: 'drain'; impact?: Impact; stays?: true; forced?: true }
  | { kind: 'uncordon'; endsReboot?: true }
  | { kind: 'cancel-removal' }
  | { kind: 'etcd-snapshot' }
  | { kind: 'etcd-compact' }
  | { kind: 'etcd-defrag'; memberId: string }
  | { kind: 'etcd-clear-alarm' }
  | ({ kind: 'repair-host' } & HostRepair)
  | { kind: 'etcd-member-remove'; memberId: string }
  | ({ kind: 'ssh-cleanup' } & WipeScope)
  | { kind: 'delete-node' }
  // `leaseStamp` is the lease that the plan saw: any other shows that the host is alive after all.
  | { kind: 'confirm-loss'; grounds: ForceReason; leaseStamp?: string }
  | { kind: 'fence' }
  | { kind: 'force-remove'; grounds: ForceReason; impact?: Impact }
  | { kind: 'lift-fence' }
  | { kind: 'forget' }
  | { kind: 'dissolve' }
  | { kind: 'etcd-recover'; dead: readonly string[] }
  | { kind: 'power-off' }
  | { kind: 'point-endpoint' }
  // `images` are the rootfs and patch images that a host gets.
  | { kind: 'upload'; images: readonly string[]; checks: boolean }
  | RegistryAction
  | { kind: 'install'; images: readonly string[]; runsHooks: boolean }
  | { kind: 'image-commands'; images: readonly string[]; runs: readonly string[] }
  | { kind: 'application'; images: readonly string[]; reference: string }
  // `programs` are those that nobody else has installed, and `packages` the commands that it lacks.
  | ({
      kind: 'install-release';
      version: string;
      programs: readonly Program[];
      packages: readonly PackagedCommand[];
    } & Joining)
  | { kind: 'upload-release'; programs: readonly Program[] }
  | { kind: 'configure-registries' }
  | { kind: 'set-up-host'; setup: HostSetup }
  | { kind: 'configure-firewall'; rules: FirewallRules }
  | { kind: 'import-images'; images: readonly BundledImage[] }
  | VipAction
  | MoveAction
  | EndpointAction
  | HookAction
  | { kind: 'mark-node' }
  | { kind: 'place-files'; files: readonly FileChange[] }
  | EncryptionAction
  // `addon` is a name. What it stands for is in the Clusterfile, since its values must stay out of a plan.
  // One that is installed `asNetwork` leaves the wait for its pods to `await-network`.
  | { kind: 'install-addon'; addon: string; asNetwork?: true }
  | { kind: 'uninstall-addon'; addon: string }
  // `nodes` are the addresses of the hosts whose Nodes must become Ready.
  | { kind: 'await-network'; nodes: readonly string[] }
  | RolloutAction
  | UpkeepAction
  | CaRotationAction
  | { kind: 'restore-upload'; restore: Restore; nodeAddress: string }
  | { kind: 'stop-control-plane'; restore: Restore }
  // `fates` has the phase that each other master goes to.
  | { kind: 'etcd-restore'; restore: Restore; nodeAddress: string; fates: Readonly<Record<string, Phase>> }
  // Brings a restored etcd up to the record. `nodes` are the names of Nodes to delete.
  | { kind: 'reconcile'; fences?: readonly Fence[]; nodes?: readonly string[] }
  | { kind: 'restart-kubelet' }
  | { kind: 'mark-master' }
  | { kind: 'end-restore' }
  | { kind: 'release-pod'; pod: Named & { uid: string }; volumes: readonly string[] }
>;

export interface StepTarget {
  /** An address without its port. */
  readonly host: string;
  /** The host's Node name, or its address where it has none. */
  readonly name: string;
  /** Why the host is in the plan. It is only shown: no code acts on it. */
  readonly reason: string;
}

/** Plain data: the same value is printed, journalled and run. */
export type Step = StepAction &
  StepTarget & {
    readonly id: number;
    readonly after: readonly number[];
    /** Those of `after` that it only waits for: it runs even if they fail. */
    readonly despite?: readonly number[];
    /** It runs beside that step, except for one part, which waits until that step has done its own or has ended. */
    readonly turnAfter?: number;
    readonly detail: string;
    /** Further lines for the operator, such as each setting that changes. */
    readonly notes?: readonly string[];
    /** Once this step has begun, the operation cannot be cancelled. */
    readonly pointOfNoReturn?: true;
  };

export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>;

export interface Blocked extends Problem {
  readonly host: string;
  /** The host's Node name, where it has one. */
  readonly name?: string;
  /** The problem is not this host's. JSON has always had a `host`, so it still names one. */
  readonly wholeCluster?: true;
}

export interface Plan {
  readonly cluster: string;
  /** The cluster as it is now: `3 masters, 4 workers · etcd 2/3 healthy`. */
  readonly summary: string;
  /** In an order in which they can run. */
  readonly steps: readonly Step[];
  readonly blocked: readonly Blocked[];
  readonly warnings: readonly Text[];
  /** What the command itself changes in the Clusterfile, before the first step. */
  readonly fileEdit?: string;
  /** The plan says that the API stops, or may. Without this, no step may stop it. */
  readonly outage?: true;
}

export function isRefused({ steps, blocked }: Plan): boolean {
  return steps.length === 0 && blocked.length > 0;
}
