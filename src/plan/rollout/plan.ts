import { advice } from '../../model/advice.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import type { PlanBuilder } from '../builder.js';
import { hasLostData } from '../etcd/survivor.js';
import { describeAccess, forceCommand } from '../inventory/explain.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import { type PlanInput, wantedSoftware } from '../plan-input.js';
import { guardedPlan } from '../safety/gate.js';
import { hasExpired } from '../safety/outage.js';
import { Reconfiguration } from './reconfigure.js';
import { isMaster } from './rolling.js';
import { checkUpgrade } from './upgrade-checks.js';
import { needsControlPlane, needsKubelet, Upgrade } from './upgrade.js';

/** A new configuration alone, whatever the Clusterfile says of the version. */
export function planReconfiguration(input: PlanInput): Plan {
  const desired = { ...input.desired, kubernetesVersion: undefined };
  return guardedPlan(input, { skips: ['teammate-hosts', 'mass-removal'] }, (builder, inventory) =>
    addRolloutSteps({ ...input, desired, images: undefined }, inventory, builder),
  );
}

/** A new version and a new configuration, on the hosts that stay. It resumes from what it observes. */
export function addRolloutSteps(input: PlanInput, inventory: Inventory, builder: PlanBuilder): void {
  const { observed, images } = input;
  const members = listStaying(inventory);
  const master = members.find(isMaster);
  if (!master) return;

  const target = observed.api && wantedSoftware(input).version;
  const isBehind = (entry: MatchedHost): boolean =>
    target !== undefined && (needsControlPlane(entry, target) || needsKubelet(entry, target));
  const upgrades = target !== undefined && (images?.next !== undefined || members.some(isBehind));
  const reconfiguration = new Reconfiguration(input);
  const refusal = upgrades ? checkUpgrade(target, members, input) : undefined;
  const refusals = refusal ? [{ host: master.address, ...refusal }] : reconfiguration.checkFiles(members);
  for (const each of refusals) builder.block(each.host, each);
  if (refusals.length > 0) return;

  const touches = (entry: MatchedHost): boolean => isBehind(entry) || reconfiguration.dueOn(entry.recorded).length > 0;
  if (!upgrades && !reconfiguration.uploads && !members.some(touches)) return;
  const whyUnfit = (entry: MatchedHost): string | undefined =>
    reconfiguration.isBroken(entry) ? undefined : findUnfitness(entry, input);
  const fit = members.filter((entry) => whyUnfit(entry) === undefined);
  const unfit = members.filter((entry) => whyUnfit(entry) !== undefined && (touches(entry) || isMaster(entry)));
  for (const entry of unfit) builder.block(entry.address, cannotRollOut(entry, whyUnfit(entry)));
  if (unfit.some(isMaster)) {
    // What a rollout has broken is repaired all the same.
    const broken = fit.filter((entry) => entry.recorded?.outdated && reconfiguration.isBroken(entry));
    reconfiguration.planRestarts(builder, broken, ['control-plane', 'kubelet'], []);
    return;
  }

  const upgrade = upgrades ? new Upgrade(builder, input, target) : undefined;
  // A new flag may need the new version. But kubeadm upgrades only hosts that work, and from the stored configuration.
  if (fit.some(({ recorded }) => recorded?.outdated)) {
    const reconfigured = reconfiguration.plan(builder, fit, []);
    upgrade?.plan(fit, reconfigured);
  } else {
    reconfiguration.plan(builder, fit, upgrade?.plan(fit, []) ?? []);
  }
}

/**
 * Whether the API is away on account of parts that the Clusterfile would rewrite, so that a rollout may bring it back.
 * No configuration cures expired certificates, or an etcd that is down under a working kubelet.
 */
export function mayRestoreApi(input: PlanInput, inventory: Inventory): boolean {
  const { observed } = input;
  if (observed.api || observed.errorCause) return false;
  const reconfiguration = new Reconfiguration(input);
  return listStaying(inventory).some((entry) => {
    if (!isMaster(entry) || !reconfiguration.isBroken(entry)) return false;
    const down =
      observed.rollout?.get(entry.address)?.parts.flatMap(({ part, serving }) => (serving ? [] : part)) ?? [];
    return !hasExpired(entry, observed.at) && (down.includes('kubelet') || !down.includes('etcd'));
  });
}

function listStaying({ entries }: Inventory): MatchedHost[] {
  return entries.filter(({ recorded, wanted }) => recorded?.phase === 'joined' && wanted?.role === recorded.role);
}

/** A host that a rollout has left halfway is expected to be unwell. */
function findUnfitness(entry: MatchedHost, { observed }: PlanInput): string | undefined {
  const { access, node, member, recorded } = entry;
  if (access !== 'logged-in') return describeAccess(entry);
  if (hasLostData(entry)) return 'its Kubernetes files are gone';
  if (recorded?.upgrading ?? recorded?.removal ?? recorded?.outdated) return undefined;
  if (member?.healthy === false) return 'its etcd is down';
  return !observed.api || node?.ready || node?.lacksNetwork ? undefined : 'its Node is not ready';
}

function cannotRollOut(entry: MatchedHost, why: string | undefined): Problem {
  const consequence = isMaster(entry)
    ? 'Nothing is rolled out while a master is down'
    : 'It is left out of the rollout';
  return {
    code: 'not-fit-for-rollout',
    message: `${entry.name}: ${why}. ${consequence}.`,
    next: advice`Bring it back, or first run: ${forceCommand(entry)}`,
  };
}
