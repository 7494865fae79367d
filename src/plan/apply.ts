import type { ClusterFields } from '../model/record.js';
import type { Plan } from '../model/step.js';
import { list } from '../util/words.js';
import type { Draft } from './builder.js';
import { callRoll, type Roll } from './inventory/match-hosts.js';
import { standingWithdrawals } from './inventory/removed-hosts.js';
import { isOut } from './inventory/wanted-hosts.js';
import { addMembershipSteps } from './membership/plan.js';
import type { Situation } from './plan-input.js';
import { sharedDocuments } from './rollout/config-diff.js';
import { addRolloutSteps, mayRestoreApi } from './rollout/plan.js';
import { listIdleSettings } from './safety/fixed-settings.js';
import { guardedPlan } from './safety/gate.js';
import { installedApplications } from './software/image-steps.js';

/** All that a Clusterfile asks for. Hosts join and leave first, and a rollout then has an apply to itself. */
export function planApply(situation: Situation): Plan {
  if (mayRestoreApi(situation, callRoll(situation))) return planApiRepair(situation);
  return guardedPlan(situation, { skips: [] }, (draft, roll) => {
    for (const warning of listIdleSettings(situation)) draft.warn(warning);
    addMembershipSteps(situation, roll, draft);
    const waitsFor = draft.hasSteps ? 'the steps of this plan are done' : disputedHosts(situation, roll, draft);
    if (waitsFor === undefined) return addRolloutSteps(situation, roll, draft);

    const first = draft.preview((trial) => addRolloutSteps(situation, roll, trial))?.body;
    if (!first) return;
    const message = `The rollout (${first.reason}) waits until ${waitsFor}.`;
    draft.block(first.host, { code: 'rollout-waits', message, next: 'Then run: muster apply' });
  });
}

/** The way back from a configuration that has stopped the API. Without the API, no host may join or leave. */
function planApiRepair(situation: Situation): Plan {
  return guardedPlan(situation, { skips: ['control-plane'] }, (draft, roll) => {
    const disputed = roll.entries.filter(
      ({ wanted, recorded }) => wanted?.role !== (recorded && !isOut(recorded) ? recorded.role : undefined),
    );
    const message = 'No host joins or leaves until the API is back.';
    for (const { address } of disputed)
      draft.block(address, { code: 'no-control-plane', message, next: 'Then run: muster apply' });
    addRolloutSteps(situation, roll, draft);
    draft.warn(
      'The API is down. This plan writes the configuration over SSH. Run muster apply again for any other change.',
    );
  });
}

/**
 * A file whose removals are refused, or that lists a host that was removed, may be truncated or old, and then so are
 * its settings. A host that merely cannot join says nothing against the file.
 */
function disputedHosts(situation: Situation, { entries }: Roll, draft: Draft): string | undefined {
  const blocked = new Set(draft.blockedHosts);
  const removed = new Set(standingWithdrawals(situation).map(({ address }) => address));
  const disputed = entries.filter(
    ({ address, wanted, recorded }) =>
      blocked.has(address) && (removed.has(address) || (recorded && wanted?.role !== recorded.role)),
  );
  if (disputed.length === 0) return undefined;
  return `the Clusterfile and the cluster agree about ${list(disputed.map(({ name }) => name))}`;
}

/** What the record takes from a Clusterfile that is being applied. */
export function fieldsAfterApply(situation: Situation): ClusterFields {
  const { record, images, desired } = situation;
  const applications = installedApplications(situation).filter((each) => images?.current.applications.includes(each));
  return {
    withdrawn: standingWithdrawals(situation),
    images: images && { ...images.current, applications },
    // In a cluster that exists, the documents change by a rollout.
    documents: (record.identity && record.documents) ?? sharedDocuments(desired),
    restore: record.restore?.phase === 'reconciled' ? undefined : record.restore,
  };
}
