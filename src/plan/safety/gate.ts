import type { Blocked, Plan } from '../../model/step.js';
import { PlanBuilder } from '../builder.js';
import { type Inventory, matchHosts } from '../inventory/match-hosts.js';
import { checkMoves } from '../move/find-moves.js';
import type { PlanInput } from '../plan-input.js';
import { checkEncryption } from '../rollout/encryption.js';
import { putRegistryFirst } from '../software/needs-registry.js';
import { checkNewVip } from '../vip/checks.js';
import { checkNetwork, checkTeammateAddons } from './addon-guards.js';
import {
  checkControlPlane,
  checkEtcdCorrupt,
  checkEtcdFull,
  checkOwnConnection,
  checkUnfinishedRecovery,
  checkUnfinishedRestore,
} from './cluster-guards.js';
import { checkMassRemoval, checkSoftwareSource, checkTeammateHosts } from './file-guards.js';
import { checkFixedSettings } from './fixed-settings.js';
import { withOutage } from './outage.js';

type Guard = (input: PlanInput, inventory: Inventory) => Blocked[];

/** Checked in this order. The first that objects refuses the whole plan. */
const GUARDS = {
  'unfinished-recovery': checkUnfinishedRecovery,
  'unfinished-restore': checkUnfinishedRestore,
  'doubtful-move': checkMoves,
  'own-connection': checkOwnConnection,
  'etcd-corrupt': checkEtcdCorrupt,
  'control-plane': checkControlPlane,
  'etcd-full': checkEtcdFull,
  'teammate-hosts': checkTeammateHosts,
  'mass-removal': checkMassRemoval,
  'fixed-settings': checkFixedSettings,
  encryption: checkEncryption,
  'software-source': checkSoftwareSource,
  'api-vip': checkNewVip,
  network: checkNetwork,
  'teammate-addons': checkTeammateAddons,
} satisfies Record<string, Guard>;

export type GuardName = keyof typeof GUARDS;

/** These find a cluster that serves no reads or takes no writes. Work that needs no API skips them. */
export const API_GUARDS: readonly GuardName[] = ['etcd-corrupt', 'control-plane', 'etcd-full'];

/** These find a cluster that is in no state to be changed. */
export const CLUSTER_GUARDS: readonly GuardName[] = [
  'unfinished-recovery',
  'unfinished-restore',
  'own-connection',
  ...API_GUARDS,
];

/** These distrust the Clusterfile as a whole. A command that names its own hosts does not apply the file, and skips them. */
export const FILE_GUARDS: readonly GuardName[] = [
  'teammate-hosts',
  'mass-removal',
  'fixed-settings',
  'encryption',
  'software-source',
  'api-vip',
  'network',
  'teammate-addons',
];

/** The only way to make a plan. Every guard applies to it, except those that the planner `skips` by name. */
export function guardedPlan(
  input: PlanInput,
  { skips }: { readonly skips: readonly GuardName[] },
  addSteps: (builder: PlanBuilder, inventory: Inventory) => void,
): Plan {
  const builder = new PlanBuilder(input);
  const inventory = matchHosts(input);
  // What a guard advises must rest on all that is known of the masters, in maintenance or not.
  const known = inventory.entries.some(({ leftAlone }) => leftAlone) ? matchHosts(input, { seesAll: true }) : inventory;
  const objections = checkGuards(input, known, skips);
  for (const objection of objections) {
    if (objection.wholeCluster) builder.blockCluster(objection.host, objection);
    else builder.block(objection.host, objection);
  }
  if (objections.length === 0) addSteps(builder, inventory);
  putRegistryFirst(builder, input, inventory);
  return withOutage(builder.finish(), input, inventory);
}

export function checkGuards(input: PlanInput, inventory: Inventory, skips: readonly GuardName[]): Blocked[] {
  for (const name of Object.keys(GUARDS) as GuardName[]) {
    const objections = skips.includes(name) ? [] : GUARDS[name](input, inventory);
    if (objections.length === 0) continue;
    const isAboutHosts = name === 'doubtful-move' || name === 'teammate-hosts' || name === 'mass-removal';
    return isAboutHosts ? objections : objections.map((objection) => ({ ...objection, wholeCluster: true }));
  }
  return [];
}
