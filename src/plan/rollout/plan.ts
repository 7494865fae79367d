import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import type { Draft } from '../builder.js';
import { evidenceOf, forceCommand } from '../inventory/explain.js';
import type { Entry, Roll } from '../inventory/match-hosts.js';
import type { Situation } from '../plan-input.js';
import { guardedPlan } from '../safety/gate.js';
import { hasExpired } from '../safety/outage.js';
import { Reconfiguration } from './reconfigure.js';
import { isMaster } from './rolling.js';
import { checkUpgrade } from './upgrade-checks.js';
import { needsControlPlane, needsKubelet, targetVersion, Upgrade } from './upgrade.js';

/** A new configuration alone, whatever the Clusterfile says of the version. */
export function planReconfiguration(situation: Situation): Plan {
  const desired = { ...situation.desired, kubernetesVersion: undefined };
  return guardedPlan(situation, { skips: ['teammate-hosts', 'mass-removal'] }, (draft, roll) =>
    addRolloutSteps({ ...situation, desired, images: undefined }, roll, draft),
  );
}

/** A new version and a new configuration, on the hosts that stay. It resumes from what it observes. */
export function addRolloutSteps(situation: Situation, roll: Roll, draft: Draft): void {
  const { live, images } = situation;
  const members = listStaying(roll);
  const master = members.find(isMaster);
  if (!master) return;

  const target = live.api && targetVersion(situation);
  const isBehind = (entry: Entry): boolean =>
    target !== undefined && (needsControlPlane(entry, target) || needsKubelet(entry, target));
  const upgrades = target !== undefined && (images?.next !== undefined || members.some(isBehind));
  const reconfiguration = new Reconfiguration(situation);
  const refusal = upgrades ? checkUpgrade(target, members, situation) : undefined;
  const refusals = refusal ? [{ host: master.address, ...refusal }] : reconfiguration.checkFiles(members);
  for (const each of refusals) draft.block(each.host, each);
  if (refusals.length > 0) return;

  const touches = (entry: Entry): boolean => isBehind(entry) || reconfiguration.dueOn(entry.recorded).length > 0;
  if (!upgrades && !reconfiguration.uploads && !members.some(touches)) return;
  const whyUnfit = (entry: Entry): string | undefined =>
    reconfiguration.isBroken(entry) ? undefined : findUnfitness(entry, situation);
  const fit = members.filter((entry) => whyUnfit(entry) === undefined);
  const unfit = members.filter((entry) => whyUnfit(entry) !== undefined && (touches(entry) || isMaster(entry)));
  for (const entry of unfit) draft.block(entry.address, cannotRollOut(entry, whyUnfit(entry)));
  if (unfit.some(isMaster)) {
    // What a rollout has broken is repaired all the same.
    const broken = fit.filter((entry) => entry.recorded?.outdated && reconfiguration.isBroken(entry));
    reconfiguration.planRestarts(draft, broken, ['control-plane', 'kubelet'], []);
    return;
  }

  const upgrade = upgrades ? new Upgrade(draft, situation, target) : undefined;
  // A new flag may need the new version. But kubeadm upgrades only hosts that work, and from the stored configuration.
  if (fit.some(({ recorded }) => recorded?.outdated)) {
    const reconfigured = reconfiguration.plan(draft, fit, []);
    upgrade?.plan(fit, reconfigured);
  } else {
    reconfiguration.plan(draft, fit, upgrade?.plan(fit, []) ?? []);
  }
}

/**
 * Whether the API is away on account of parts that the Clusterfile would rewrite, so that a rollout may bring it back.
 * No configuration cures expired certificates, or an etcd that is down under a working kubelet.
 */
export function mayRestoreApi(situation: Situation, roll: Roll): boolean {
  const { live } = situation;
  if (live.api || live.troubleCause) return false;
  const reconfiguration = new Reconfiguration(situation);
  return listStaying(roll).some((entry) => {
    if (!isMaster(entry) || !reconfiguration.isBroken(entry)) return false;
    const down = live.rollout?.get(entry.address)?.parts.flatMap(({ part, serving }) => (serving ? [] : part)) ?? [];
    return !hasExpired(entry, live.at) && (down.includes('kubelet') || !down.includes('etcd'));
  });
}

function listStaying({ entries }: Roll): Entry[] {
  return entries.filter(({ recorded, wanted }) => recorded?.phase === 'joined' && wanted?.role === recorded.role);
}

/** A host that a rollout has left halfway is expected to be unwell. */
function findUnfitness(entry: Entry, { live }: Situation): string | undefined {
  const { presence, node, member, recorded } = entry;
  if (presence !== 'here') return evidenceOf(entry);
  if (recorded?.upgrading ?? recorded?.removal ?? recorded?.outdated) return undefined;
  if (member?.healthy === false) return 'its etcd is down';
  return !live.api || node?.ready || node?.lacksNetwork ? undefined : 'its Node is not ready';
}

function cannotRollOut(entry: Entry, why: string | undefined): Problem {
  const consequence = isMaster(entry)
    ? 'Nothing is rolled out while a master is down'
    : 'It is left out of the rollout';
  return {
    code: 'not-fit-for-rollout',
    message: `${entry.name}: ${why}. ${consequence}.`,
    next: `Bring it back, or first run: ${forceCommand(entry)}`,
  };
}
