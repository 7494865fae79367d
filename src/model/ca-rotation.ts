import { advice, muster } from './advice.js';
import type { Problem } from './problem.js';

/** The steps that a rotation takes on a host, in their order. A worker has no `sign-with-ca` or `serve-with-ca`. */
export const HOST_STAGES = ['trust-ca', 'sign-with-ca', 'reissue-kubelet', 'serve-with-ca', 'drop-ca'] as const;

export type HostStage = (typeof HOST_STAGES)[number];

export type CaRotationAction = Readonly<
  | { kind: 'create-ca' }
  | { kind: HostStage }
  | { kind: 'publish-ca' }
  | { kind: 'restart-pods' }
  | { kind: 'end-rotation' }
>;

/**
 * An unfinished `certs rotate-ca`. The three CAs and the service account key change together, and go by the fingerprint
 * of Kubernetes's CA. An undo is the same rotation with `from` and `to` swapped.
 */
export interface CaRotation {
  readonly from: string;
  readonly to: string;
  /** Nothing is signed with the new keys while it is `trusting`. Once it is `dropping`, it cannot be undone. */
  readonly phase: 'trusting' | 'issuing' | 'dropping';
  /** From when, by the API server's clock, each new pod is given both CAs. */
  readonly publishedAt?: number;
  readonly isUndo?: true;
}

/** What a host notes once a stage has been seen to work on it. */
export function stageNote({ from, to }: CaRotation, stage: HostStage): string {
  return `${stage} ${from} ${to}`;
}

export function hasPassed(note: string | undefined, rotation: CaRotation, stage: HostStage): boolean {
  return HOST_STAGES.slice(HOST_STAGES.indexOf(stage)).some((each) => note === stageNote(rotation, each));
}

/** What a rotation's plan needs to know of the workloads. Each is `namespace/name`. */
export interface CaDependants {
  /** The controllers of the system's pods that know only the old CA. muster restarts those. */
  readonly staleWorkloads: readonly string[];
  /** The other pods that have the API's credentials and know only the old CA. */
  readonly stalePods: readonly string[];
  readonly tokenSecrets: readonly string[];
}

/** kubeadm would give a controller manager both CAs to sign with, and it would not start. */
export function unfinishedRotation({ phase, isUndo }: CaRotation, what: string): Problem {
  const [finish, undo] = [muster('certs rotate-ca', '--finish'), muster('certs rotate-ca', '--undo')];
  return {
    code: 'rotation-unfinished',
    message: `${what} while the CAs are being replaced.`,
    next:
      isUndo || phase === 'dropping'
        ? advice`First run: ${isUndo ? undo : finish}`
        : advice`First run ${finish}, or go back with: ${undo}`,
  };
}
