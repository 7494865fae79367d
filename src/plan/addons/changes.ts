import {
  type Addon,
  addonDigest,
  type AddonFacts,
  describeObject,
  describeSource,
  holdsObjects,
  type InstalledAddon,
  isCurrent,
  type ObjectRef,
} from '../../model/addon.js';
import { wantedAddons } from '../../model/network.js';
import type { Problem } from '../../model/problem.js';
import { sortBy } from '../../util/group.js';
import { formatList } from '../../util/words.js';
import type { HostWork } from '../builder.js';
import type { PlanInput } from '../plan-input.js';

export interface AddonChange {
  readonly work: Extract<HostWork, { addon: string }>;
  readonly isNetwork: boolean;
  readonly problem?: Problem;
}

/** In order: the network, then what leaves, last first, so that its objects are free for what comes or changes. */
export function listAddonChanges(input: PlanInput): AddonChange[] {
  const wanted = wantedAddons(input.desired);
  const recorded = input.record.addons ?? [];
  const leaving = recorded.filter((installed) => !wanted.some((addon) => continues(addon, installed)));
  const installs = wanted.flatMap(
    (addon) =>
      planInstall(
        addon,
        recorded.find((each) => continues(addon, each)),
        input,
      ) ?? [],
  );
  return [
    ...installs.filter(({ isNetwork }) => isNetwork),
    ...leaving.reverse().map((installed) => planUninstall(installed, wanted)),
    ...installs.filter(({ isNetwork }) => !isNetwork),
  ];
}

/** A release cannot move to another namespace, and a manifest cannot become a release. */
function continues(addon: Addon, { name, kind, namespace }: InstalledAddon): boolean {
  return addon.name === name && addon.kind === kind && (kind === 'manifest' || addon.namespace === namespace);
}

function planInstall(
  addon: Addon,
  installed: InstalledAddon | undefined,
  { desired, record, observed }: PlanInput,
): AddonChange | undefined {
  const { drift, problem, dropped = [], bringsNetwork }: AddonFacts = observed.addons?.byName.get(addon.name) ?? {};
  if (isCurrent(addon, installed, record.lineage) && drift === undefined && !problem) return undefined;

  const { name, kind, source, namespace, network } = addon;
  const what = network ? `the pod network, v${network.version}` : `the ${kind} ${describeSource(source)}`;
  const place = kind === 'chart' ? `, in the namespace ${namespace}` : '';
  let verb = 'install';
  if (installed) verb = installed.digest === addonDigest(addon, record.lineage) ? 'finish installing' : 'upgrade';
  const detail = `${drift ? 'repair' : verb} ${name}: ${what}${place}`;
  const notes = [...(drift ? [drift] : []), ...describeDeletions(installed ? dropped : [])];
  // With other add-ons, it may be only a part of the network, or what they need first.
  const asNetwork = !network && !record.identity && bringsNetwork === true && wantedAddons(desired).length === 1;
  return {
    work: {
      kind: 'install-addon',
      addon: name,
      ...(asNetwork && { asNetwork }),
      detail,
      ...(notes.length > 0 && { notes }),
    },
    isNetwork: network !== undefined || asNetwork,
    problem,
  };
}

function planUninstall(installed: InstalledAddon, wanted: readonly Addon[]): AddonChange {
  const { name, kind, namespace, objects, bringsNetwork } = installed;
  const returns = wanted.some((addon) => addon.name === name);
  const notes = [
    ...(kind === 'chart' ? [`deletes the Helm release ${namespace}/${name}, and its objects`] : []),
    ...describeDeletions(objects),
    ...(bringsNetwork ? ['it has configured the pod network, which pods may still need'] : []),
  ];
  const detail = `${name}, ${returns ? 'whose kind or namespace has changed' : 'which has left the Clusterfile'}`;
  return { work: { kind: 'uninstall-addon', addon: name, detail, notes }, isNetwork: false };
}

function describeDeletions(refs: readonly ObjectRef[]): string[] {
  // A claim comes first, so that a long list does not hide the loss of data.
  const plain = sortBy(
    refs.filter((ref) => !holdsObjects(ref)),
    ({ kind }) => (kind.startsWith('PersistentVolume') ? 0 : 1),
  );
  const holders = refs.filter(holdsObjects);
  return [
    ...(plain.length > 0 ? [`deletes ${formatList(plain.map(describeObject), 8)}`] : []),
    ...(holders.length > 0 ? [`deletes, unless in use: ${formatList(holders.map(describeObject), 8)}`] : []),
  ];
}
