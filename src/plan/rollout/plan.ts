import { advice, muster } from '../../model/advice.js';
import { unfinishedRotation } from '../../model/ca-rotation.js';
import { alarmedMembers } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import type { Dependencies, PlanBuilder } from '../builder.js';
import { describeAccess, forceCommand, inMaintenance } from '../inventory/explain.js';
import { hasLostData, missingPart } from '../inventory/host-state.js';
import { type Inventory, isMaster, isWorking, type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import { type PlanInput, wantedSoftware } from '../plan-input.js';
import { guardedPlan } from '../safety/gate.js';
import { checkExpiry, hasExpired } from '../safety/outage.js';
import { EncryptionChange } from './encryption.js';
import { ON_THE_HOST, Reconfiguration } from './reconfigure.js';
import { checkOldRootfs } from './take-back.js';
import { checkUpgrade } from './upgrade-checks.js';
import { needsControlPlane, needsKubelet, Upgrade } from './upgrade.js';

/** A new configuration alone, whatever the Clusterfile says of the version. */
export function planReconfiguration(input: PlanInput): Plan {
  const settings = { ...input.desired.settings, install: undefined };
  const desired = { ...input.desired, kubernetesVersion: undefined, settings };
  return guardedPlan(
    input,
    { skips: ['teammate-hosts', 'mass-removal', 'network', 'teammate-addons'] },
    (builder, inventory) => addRolloutSteps({ ...input, desired, images: undefined }, inventory, builder),
  );
}

/** A new version and a new configuration, on the hosts that stay. It resumes from what it observes. */
export function addRolloutSteps(input: PlanInput, inventory: Inventory, builder: PlanBuilder): void {
  const { observed, images } = input;
  const staying = listStaying(inventory);
  const master = staying.find(isMaster);
  if (!master) return;

  const target = observed.api && wantedSoftware(input).version;
  const isBehind = (entry: MatchedHost): boolean =>
    target !== undefined && (needsControlPlane(entry, target) || needsKubelet(entry, target));
  const upgrades = target !== undefined && (images?.next !== undefined || staying.some(isBehind));
  const reconfiguration = new Reconfiguration(input);
  const refusal = checkOldRootfs(input) ?? (upgrades ? checkUpgrade(target, staying, input) : undefined);
  if (refusal) return builder.blockCluster(master.address, refusal);
  const missingFiles = reconfiguration.checkFiles(staying);
  for (const each of missingFiles) builder.block(each.host, each);
  if (missingFiles.length > 0) return;

  const touches = (entry: MatchedHost): boolean => isBehind(entry) || reconfiguration.touches(entry);
  const encryption = new EncryptionChange(input, inventory);
  if (!upgrades && !reconfiguration.uploads && !encryption.isDue && !staying.some(touches)) return;
  const { caRotation } = input.record;
  if (caRotation) return builder.blockCluster(master.address, unfinishedRotation(caRotation, 'Nothing is rolled out'));
  // No configuration brings back a master that is down for its certificates.
  const down = staying.filter(
    (entry) => isMaster(entry) && reconfiguration.isBroken(entry) && !entry.recorded?.outdated,
  );
  const [expiry] = down.flatMap((entry) => checkExpiry(entry, observed.at) ?? []);
  if (expiry) return builder.blockCluster(master.address, expiry);
  const whyLeftOut = (entry: MatchedHost): string | undefined =>
    reconfiguration.isBroken(entry) ? undefined : whyNotReady(entry, input);
  const ready = staying.filter((entry) => whyLeftOut(entry) === undefined);
  const leftOut = staying.filter((entry) => whyLeftOut(entry) !== undefined && (touches(entry) || isMaster(entry)));
  for (const entry of leftOut) builder.block(entry.address, cannotRollOut(entry, whyLeftOut(entry)));
  if (leftOut.some(isMaster)) {
    // What a rollout has broken is repaired all the same.
    const broken = ready.filter(
      (entry) => (entry.recorded?.outdated ?? entry.facts?.unconfirmedRestarts) && reconfiguration.isBroken(entry),
    );
    reconfiguration.planRestarts(builder, broken, ON_THE_HOST, []);
    return;
  }

  const upgrade = upgrades ? new Upgrade(builder, input, target) : undefined;
  // A new flag may need the new version. But kubeadm upgrades only hosts that work, and from the stored configuration.
  const upgradeAfter = (steps: Dependencies): Dependencies => upgrade?.plan(ready, steps) ?? steps;
  const rolledOut = ready.some(({ recorded, facts }) => recorded?.outdated ?? facts?.unconfirmedRestarts)
    ? upgradeAfter(reconfiguration.plan(builder, ready, []))
    : reconfiguration.plan(builder, ready, upgradeAfter([]));
  const rewritten = ready.filter((entry) => upgrades || reconfiguration.dueOn(entry).includes('control-plane'));
  if (encryption.isDue) encryption.plan(builder, ready, rewritten, rolledOut);
}

/**
 * Whether the API is down because of parts that the Clusterfile would reconfigure, so that a rollout may bring it back.
 * No configuration fixes expired certificates, or an etcd that is down under a working kubelet.
 */
export function mayRestoreApi(input: PlanInput, inventory: Inventory): boolean {
  const { observed } = input;
  if (observed.api || observed.errorCause) return false;
  const reconfiguration = new Reconfiguration(input);
  return listStaying(inventory).some((entry) => {
    if (!isMaster(entry) || !reconfiguration.isBroken(entry)) return false;
    const down =
      observed.rollout?.get(entry.address)?.parts.flatMap(({ part, serving }) => (serving ? [] : part)) ?? [];
    return (
      !hasExpired(entry, observed.at) &&
      (down.includes('kubelet') ||
        !down.includes('etcd') ||
        reconfiguration.dueOn(entry).includes('etcd') ||
        reconfiguration.filesOn(entry)?.restarts.includes('etcd'))
    );
  });
}

/** A full etcd takes no write, but a larger quota needs none. Returns no plan unless that is what the Clusterfile asks. */
export function planLargerQuota(input: PlanInput): Plan | undefined {
  const reconfiguration = new Reconfiguration(input);
  const due = listStaying(matchHosts(input)).filter((entry) => reconfiguration.dueOn(entry).includes('etcd'));
  if (alarmedMembers(input.observed.etcd, 'NOSPACE').length === 0 || due.length === 0) return undefined;
  return guardedPlan(input, { skips: ['etcd-full'] }, (builder) => {
    reconfiguration.planRestarts(builder, due.filter(isWorking), ['etcd'], []);
    builder.warn(
      advice`etcd is full, so this plan changes only etcd's arguments. Afterwards run ${muster('etcd defrag')}, and then ${muster('apply')} again.`,
    );
  });
}

function listStaying({ entries }: Inventory): MatchedHost[] {
  return entries.filter(({ recorded, wanted }) => recorded?.phase === 'joined' && wanted?.role === recorded.role);
}

/** A host that a rollout has left halfway is expected not to be ready. */
export function whyNotReady(entry: MatchedHost, { observed }: PlanInput): string | undefined {
  const { access, node, member, recorded } = entry;
  if (access !== 'logged-in') return describeAccess(entry);
  if (hasLostData(entry)) return 'its Kubernetes files are gone';
  if (missingPart(entry, observed) === 'Node') return 'its Node has gone';
  const isUpgradeCordon = recorded?.removal && (recorded.cordonedFor ?? 'upgrade') === 'upgrade';
  if (recorded?.upgrading || isUpgradeCordon || recorded?.outdated) return undefined;
  if (member?.healthy === false) return 'its etcd is down';
  return !observed.api || node?.ready || node?.lacksNetwork ? undefined : 'its Node is not ready';
}

function cannotRollOut(entry: MatchedHost, why: string | undefined): Problem {
  if (entry.leftAlone)
    return inMaintenance(
      entry,
      isMaster(entry) ? 'Nothing is rolled out without a master' : 'It is left out of the rollout',
    );
  const consequence = isMaster(entry)
    ? 'Nothing is rolled out while a master is down'
    : 'It is left out of the rollout';
  return {
    code: 'not-fit-for-rollout',
    message: `${entry.name}: ${why}. ${consequence}.`,
    next: advice`Bring it back. If it is gone for good, first run: ${forceCommand(entry)}`,
  };
}
