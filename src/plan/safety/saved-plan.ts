import { isLoggedIn } from '../../model/observed.js';
import type { PlanFingerprint } from '../../model/plan-fingerprint.js';
import type { Plan, Step } from '../../model/step.js';
import type { PlanInput } from '../plan-input.js';
import { checkWipeScope } from './wipe-scope.js';

export function fingerprintOf({ record, observed }: PlanInput): PlanFingerprint {
  const machines = [...observed.hosts].flatMap(([address, probe]): [string, string][] =>
    isLoggedIn(probe) ? [[address, `${probe.hostKey} ${probe.facts.machineId}`]] : [],
  );
  const membership = [
    ...(observed.api?.nodes ?? []).map(({ uid, name }): [string, string] => [uid, name]),
    ...(observed.etcd?.members ?? []).map(({ id, name }): [string, string] => [id, name]),
  ];
  const { lineage, serial } = record;
  return { lineage, serial, machines: Object.fromEntries(machines), membership: Object.fromEntries(membership) };
}

/** Why a saved plan may no longer run, if anything but its own steps has changed what it saw. `fresh` is planned now. */
export function whyStale(
  saved: { readonly id: string; readonly premises: PlanFingerprint; readonly plan: Plan },
  input: PlanInput,
  fresh: Plan,
): string | undefined {
  const { record, observed } = input;
  const [then, now] = [saved.premises, fingerprintOf(input)];
  const since = (record.trail ?? []).filter(({ serial }) => serial > then.serial);
  const other = since.find(({ plan }) => plan !== saved.id);
  if (other) return `${other.who} changed the record at ${other.at}`;
  if (now.serial < then.serial || (then.serial > 0 && now.lineage !== then.lineage))
    return 'the record is not the one that it saw';

  for (const [address, machine] of Object.entries(then.machines)) {
    const probe = observed.hosts.get(address);
    const hasNewKey = probe !== undefined && !isLoggedIn(probe) && probe.failure === 'host-key-changed';
    if (hasNewKey || (now.machines[address] ?? machine) !== machine) return `another machine is at ${address}`;
  }

  const hasBegun = since.length > 0;
  // A member that is joining has no name yet.
  const ownNames = new Set(hasBegun ? ['', ...saved.plan.steps.map(({ name }) => name)] : []);
  const changed = Object.entries({ ...then.membership, ...now.membership }).find(
    ([id, name]) => id in then.membership !== id in now.membership && !ownNames.has(name),
  );
  if (changed)
    return `${changed[1] || 'an etcd member'} has ${changed[0] in now.membership ? 'joined' : 'left'} the cluster`;

  // What is left of a plan may need steps that the whole did not, such as the wipe of a join that was cut short.
  const keyOf = (step: Step): string => {
    if ('addon' in step) return `${step.kind} ${step.addon}`;
    return hasBegun && step.kind !== 'confirm-loss' ? step.host : `${step.kind} ${step.host}`;
  };
  const [agreed, needed] = [new Set(saved.plan.steps.map(keyOf)), new Set(fresh.steps.map(keyOf))];
  // A saved plan of format 1 may have these inside the join's step.
  const isPartOfJoin = ({ kind, host }: Step): boolean =>
    (kind === 'undo-join' || kind === 'pre-pull') && agreed.has(`join ${host}`);
  const extra = fresh.steps.find((step) => !agreed.has(keyOf(step)) && !isPartOfJoin(step));
  if (extra)
    return `it has no step ${extra.kind} for ${'addon' in extra ? extra.addon : extra.name}, which is needed now`;
  const grown = fresh.steps.find((step) => saved.plan.steps.some((agreed) => wipesMore(step, agreed)));
  if (grown) return `${grown.name} now uses a folder that its wipe did not show`;
  const dropped = hasBegun ? undefined : saved.plan.steps.find((step) => !needed.has(keyOf(step)));
  return dropped && `its step ${dropped.kind} for ${dropped.name} can no longer run`;
}

/** A plan that 0.1.0 saved names no folders. */
function wipesMore(step: Step, agreed: Step): boolean {
  if (step.kind !== 'ssh-cleanup' || agreed.kind !== step.kind || agreed.host !== step.host) return false;
  return agreed.folders !== undefined && checkWipeScope(step.name, agreed, step) !== undefined;
}
