import type { Problem } from '../model/problem.js';
import type { Component } from '../model/record.js';
import type { Plan } from '../model/step.js';
import { list, roleWord } from '../model/words.js';
import { compareConfiguration, sharedDocuments } from './configuration.js';
import type { After, Draft } from './draft.js';
import { evidenceOf, forceCommand } from './evidence.js';
import { guardedPlan } from './gate.js';
import type { Entry, Roll } from './roll-call.js';
import type { Situation } from './situation.js';
import { checkUpgrade } from './upgrade-checks.js';
import { inBatches, needsControlPlane, needsKubelet, targetVersion, Upgrade } from './upgrade.js';

/** A new configuration alone, whatever the Clusterfile says of the version. */
export function planReconfiguration(situation: Situation): Plan {
  const desired = { ...situation.desired, kubernetesVersion: undefined };
  return guardedPlan(situation, { skips: ['teammate-hosts', 'mass-removal'] }, (draft, roll) =>
    addRolloutSteps({ ...situation, desired, images: undefined }, roll, draft),
  );
}

/** A new version, then a new configuration, on the hosts that stay. It resumes from what it observes. */
export function addRolloutSteps(situation: Situation, roll: Roll, draft: Draft): void {
  const { record, live, desired, images } = situation;
  const members = roll.entries.filter(
    ({ recorded, wanted }) => recorded?.phase === 'joined' && wanted?.role === recorded.role,
  );
  const master = members.find(({ recorded }) => recorded?.role === 'master');
  if (!live.api || !master) return;

  const target = targetVersion(situation);
  const isBehind = (entry: Entry): boolean =>
    target !== undefined && (needsControlPlane(entry, target) || needsKubelet(entry, target));
  const upgrades = target !== undefined && (images?.next !== undefined || members.some(isBehind));
  const refusal = upgrades && target !== undefined ? checkUpgrade(target, members, situation) : undefined;
  if (refusal) return draft.block(master.address, refusal);

  const change = record.documents && compareConfiguration(record.documents, sharedDocuments(desired));
  const components = change?.components ?? [];
  const touches = (entry: Entry): boolean =>
    (upgrades && isBehind(entry)) || componentsOf(entry, components).length > 0;
  if (!upgrades && !members.some(touches)) return;
  const unfit = members.filter((entry) => (touches(entry) || entry.recorded?.role === 'master') && unfitness(entry));
  for (const entry of unfit) draft.block(entry.address, cannotRollOut(entry));
  if (unfit.some(({ recorded }) => recorded?.role === 'master')) return;

  const fit = members.filter((entry) => !unfitness(entry));
  const upgraded = upgrades && target !== undefined ? new Upgrade(draft, situation, target).plan(fit) : [];
  reconfigure(draft, situation, fit, components, upgraded);
}

function reconfigure(
  draft: Draft,
  { desired }: Situation,
  members: readonly Entry[],
  components: readonly Component[],
  after: After,
): void {
  const subject = ({ address, name, recorded }: Entry): { host: string; name: string; reason: string } => ({
    host: address,
    name,
    reason: `${roleWord(recorded?.role ?? '')}, its configuration changes`,
  });
  const masters = members.filter(({ recorded }) => recorded?.role === 'master');
  const isDue = (entry: Entry): boolean => componentsOf(entry, components).length > 0;
  const workers = members.filter((entry) => entry.recorded?.role === 'node' && isDue(entry));

  let last = after;
  if (components.length > 0 && masters[0]) {
    last = [draft.add({ kind: 'upload-config', components, ...subject(masters[0]), detail: list(components) }, last)];
  }
  for (const batch of [
    ...inBatches(masters.filter(isDue), 1),
    ...inBatches(workers, desired.settings.upgrade.maxUnavailable),
  ]) {
    const before = last;
    last = batch.map((entry) => {
      const own = componentsOf(entry, components);
      return draft.add(
        { kind: 'reconfigure', components: own, ...subject(entry), detail: `restart ${list(own)}` },
        before,
      );
    });
  }
}

function componentsOf({ recorded }: Entry, changed: readonly Component[]): Component[] {
  const own = changed.filter((component) => component !== 'control-plane' || recorded?.role === 'master');
  return [...new Set([...(recorded?.outdated ?? []), ...own])];
}

/** A host that a rollout has left halfway is expected to be unwell. */
function unfitness(entry: Entry): string | undefined {
  const { presence, node, member, recorded } = entry;
  if (presence !== 'here') return evidenceOf(entry);
  if (recorded?.upgrading ?? recorded?.removal ?? recorded?.outdated) return undefined;
  if (member?.healthy === false) return 'its etcd is down';
  return node?.ready || node?.lacksNetwork ? undefined : 'its Node is not ready';
}

function cannotRollOut(entry: Entry): Problem {
  const consequence =
    entry.recorded?.role === 'master'
      ? 'Nothing is rolled out while a master is down'
      : 'It is left out of the rollout';
  return {
    code: 'not-fit-for-rollout',
    message: `${entry.name}: ${unfitness(entry)}. ${consequence}.`,
    next: `Bring it back, or first run: ${forceCommand(entry)}`,
  };
}
