import { advice, muster } from '../model/advice.js';
import { isForcedOut, type RecordFields } from '../model/record.js';
import { traitsOf } from '../model/step-traits.js';
import type { Plan, StepTarget } from '../model/step.js';
import { formatList } from '../util/words.js';
import { AddonSteps } from './addons/steps.js';
import type { PlanBuilder } from './builder.js';
import { findRepair, repairServices } from './drift/host.js';
import { holdEndpointChange, planEndpointChange } from './endpoint/plan.js';
import { changesEndpoint } from './endpoint/wanted-endpoint.js';
import { awaitsConfirmation } from './inventory/host-state.js';
import { type Inventory, isMaster, isWorking, matchHosts, stepTarget } from './inventory/match-hosts.js';
import { removedButStillListed } from './inventory/removed-hosts.js';
import { addMembershipSteps } from './membership/plan.js';
import { lostAddressWarnings } from './move/moving-hosts.js';
import { planMoves } from './move/plan.js';
import type { PlanInput } from './plan-input.js';
import { sharedDocuments } from './rollout/config-diff.js';
import { addRolloutSteps, mayRestoreApi, planLargerQuota } from './rollout/plan.js';
import { takeBackUpgrade } from './rollout/take-back.js';
import { listIneffectiveSettings } from './safety/fixed-settings.js';
import { guardedPlan } from './safety/gate.js';
import { installedApplications } from './software/image-steps.js';
import { serveRegistry } from './software/needs-registry.js';
import { listOtherVersions } from './software/release.js';
import { diagnoseHosts } from './status/diagnose-host.js';
import { findRegistryDown } from './status/registry.js';
import { warnOfUpkeep } from './upkeep/describe.js';
import { addVipSwitch } from './vip/switch.js';

/** All that a Clusterfile asks for. Hosts join and leave first. A rollout waits for an apply that has no such steps. */
export function planApply(input: PlanInput): Plan {
  return (
    planMoves(input) ??
    planRestart(input) ??
    planApiRepair(input) ??
    planLargerQuota(input) ??
    planEndpointChange(input) ??
    planChanges(input)
  );
}

function planChanges(given: PlanInput): Plan {
  return guardedPlan(given, { skips: [] }, (builder, found) => {
    const input = takeBackUpgrade(given, found, builder);
    const inventory = input === given ? found : matchHosts(input);
    for (const warning of listIneffectiveSettings(input)) builder.warn(warning);
    for (const warning of listOtherVersions(input, inventory)) builder.warn(warning);
    for (const warning of lostAddressWarnings(inventory)) builder.warn(warning);
    const addons = new AddonSteps(input, inventory, builder);
    addMembershipSteps(input, inventory, builder, addons);
    warnOfSickHosts(input, inventory, builder);
    warnOfUpkeep(input.record, builder);
    holdEndpointChange(input, builder);
    const mustFinishFirst = builder.steps.some(({ body }) => !traitsOf(body).precedesRollout);
    addRolloutOrWait(input, inventory, builder, mustFinishFirst);
    // A rollout restarts API servers and drains hosts, so add-ons follow all of it.
    addons.addRest(!mustFinishFirst);
  });
}

function addRolloutOrWait(
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
  mustFinishFirst: boolean,
): void {
  const waitsFor = mustFinishFirst ? 'the steps of this plan are done' : disputedHosts(input, inventory, builder);
  if (waitsFor === undefined) {
    builder.continueAfter(builder.steps);
    addRolloutSteps(input, inventory, builder);
    return addVipSwitch(input, inventory, builder);
  }

  const first =
    builder.preview((trial) => addRolloutSteps(input, inventory, trial))?.body ?? findLateJoiner(input, inventory);
  if (!first) return;
  const message = `The rollout (${first.reason}) waits until ${waitsFor}.`;
  // The version that a host would join at may be one that can no longer be had.
  const mayNeverJoin = input.images?.next && builder.steps.some(({ body }) => body.kind === 'join');
  const otherwise = mayNeverJoin
    ? '\nIf a host cannot join, take it out of the Clusterfile until the upgrade is done.'
    : '';
  const next = advice`Then run: ${muster('apply')}${otherwise}`;
  builder.blockCluster(first.host, { code: 'rollout-waits', message, next });
}

/** A host that missed a rollout while its join was unfinished. */
function findLateJoiner({ record }: PlanInput, { entries }: Inventory): StepTarget | undefined {
  const late = entries.find(
    (entry) => entry.wanted?.role === entry.role && entry.recorded?.outdated && awaitsConfirmation(entry, record),
  );
  return late && stepTarget(late, 'gets the stored configuration');
}

/**
 * The way back when the API is down because a master's kubelet or runtime was not started, a manifest is gone, or the
 * cluster's registry is down.
 */
function planRestart(input: PlanInput): Plan | undefined {
  const { api, errorCause } = input.observed;
  if (api || errorCause) return undefined;
  const { entries } = matchHosts(input);
  const working = entries.filter(isWorking).filter(isMaster);
  const masters = working.filter(findRepair);
  const needsRegistry = working.length > 0 && findRegistryDown(entries, input).length > 0;
  if (masters.length === 0 && !needsRegistry) return undefined;
  return guardedPlan(input, { skips: ['control-plane'] }, (builder, inventory) => {
    if (needsRegistry) serveRegistry(builder, input, inventory);
    for (const master of masters) repairServices(master, { builder });
    builder.warn(
      advice`The API is down. This plan only repairs ${masters.length > 0 ? 'the masters' : 'the registry'}. Run ${muster('apply')} again for any other change.`,
    );
  });
}

/** The way back from a configuration that has stopped the API. Without the API, no host may join or leave. */
function planApiRepair(input: PlanInput): Plan | undefined {
  if (!mayRestoreApi(input, matchHosts(input))) return undefined;
  return guardedPlan(input, { skips: ['control-plane'] }, (builder, inventory) => {
    const disputed = inventory.entries.filter(
      ({ wanted, recorded }) => wanted?.role !== (recorded && !isForcedOut(recorded) ? recorded.role : undefined),
    );
    const message = 'No host joins or leaves until the API is back.';
    for (const { address } of disputed)
      builder.block(address, { code: 'no-control-plane', message, next: advice`Then run: ${muster('apply')}` });
    addRolloutSteps(input, inventory, builder);
    builder.warn(
      advice`The API is down. This plan writes the configuration over SSH. Run ${muster('apply')} again for any other change.`,
    );
  });
}

/**
 * A file whose removals are refused, or that lists a host that was removed, may be truncated or old, so its settings
 * are not rolled out. A host that merely cannot join is no reason to doubt the file.
 */
function disputedHosts(input: PlanInput, { entries }: Inventory, builder: PlanBuilder): string | undefined {
  const blocked = new Set(builder.blockedHosts);
  const removed = new Set(removedButStillListed(input).map(({ address }) => address));
  const disputed = entries.filter(
    ({ address, wanted, recorded }) =>
      blocked.has(address) && (removed.has(address) || (recorded && wanted?.role !== recorded.role)),
  );
  if (disputed.length === 0) return undefined;
  return `the Clusterfile and the cluster agree about ${formatList(disputed.map(({ name }) => name))}`;
}

/** So that "Nothing to do" is never all that is said of a sick host. */
function warnOfSickHosts(input: PlanInput, inventory: Inventory, builder: PlanBuilder): void {
  const handled = new Set([...builder.steps.map(({ body }) => body.host), ...builder.blockedHosts]);
  for (const { host, code, message } of diagnoseHosts(input, inventory)) {
    if (!handled.has(host) && code !== 'no-pod-network')
      builder.warn(advice`${message} For the cause, run: ${muster('status')}`);
  }
}

/** What the record takes from a Clusterfile that is being applied. */
export function fieldsAfterApply(input: PlanInput): RecordFields {
  const { record, images, desired } = input;
  const applications = installedApplications(input).filter((each) => images?.current.applications.includes(each));
  return {
    // Once this file is the one last applied, nothing else would show that its endpoint was edited.
    endpointChange: record.endpointChange ?? (changesEndpoint(input) ? { names: [] } : undefined),
    withdrawn: removedButStillListed(input),
    images: images && { ...images.current, applications },
    // Only `kubeadm init` and a rollout change the documents.
    documents: record.documents ?? sharedDocuments(desired),
    restore: record.restore?.phase === 'reconciled' ? undefined : record.restore,
  };
}
