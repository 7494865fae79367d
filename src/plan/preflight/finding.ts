import type { Document } from '../../model/desired.js';
import type { HostFacts, JoinFacts } from '../../model/host-facts.js';
import { ignoredChecks } from '../../model/kubeadm.js';
import type { Problem } from '../../model/problem.js';
import type { SystemFacts } from '../../model/system-facts.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** What a check of one host has found. */
export interface Finding extends Problem {
  /** The name under which `ignorePreflightErrors` passes over it. Without one, the join cannot work. */
  readonly check?: string;
  /** It does not stop the join. */
  readonly isWarning?: boolean;
}

/** All that the checks of a host's system know. */
export interface Subject {
  readonly entry: MatchedHost;
  readonly name: string;
  readonly nodeAddress: string;
  readonly facts: HostFacts;
  readonly joinFacts: JoinFacts;
  readonly system: SystemFacts;
  /** Its InitConfiguration or JoinConfiguration. */
  readonly document: Document;
  /** The minor version of the Kubernetes that it joins. */
  readonly minor: number;
  /** What will prepare the host before kubeadm runs, if anything. */
  readonly preparedBy: 'install' | 'image' | undefined;
  readonly input: PlanInput;
}

export function isIgnored({ check }: Pick<Finding, 'check'>, document: Document): boolean {
  return check !== undefined && ignoredChecks(document).some((name) => name === 'all' || name === check.toLowerCase());
}

/** The advice, and how to go on regardless. */
export function orIgnore(next: string, check: string): Pick<Finding, 'next' | 'check'> {
  return { next: `${next}\nTo go on regardless, add ${check} to nodeRegistration.ignorePreflightErrors.`, check };
}
