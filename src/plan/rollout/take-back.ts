import { advice, muster } from '../../model/advice.js';
import type { Problem } from '../../model/problem.js';
import { withChange } from '../../model/record.js';
import { formatList } from '../../util/words.js';
import type { PlanBuilder } from '../builder.js';
import { type Inventory, isWorking, stepTarget } from '../inventory/match-hosts.js';
import { type PlanInput, wantedSoftware } from '../plan-input.js';

/**
 * Cancels an upgrade that has changed no API server, once the Clusterfile is back at the old version or names none.
 * Returns the input as those steps leave it, so that the rest of the plan need not know of that upgrade.
 */
export function takeBackUpgrade(input: PlanInput, { entries }: Inventory, builder: PlanBuilder): PlanInput {
  const { record, images, observed } = input;
  const wanted = wantedSoftware(input).version;
  const begun = entries.filter(isWorking).flatMap((entry) => {
    // Release 0.1.0 did not record where an upgrade began, but the cluster's rootfs image is still the old one.
    const { upgrading, upgradesFrom: from = record.images?.rootfs?.version, ...rest } = entry.recorded;
    const isUnchanged = upgrading === 'first' && from !== undefined && entry.facts.apiServer?.version === from;
    return isUnchanged && from === (wanted ?? from) ? { entry, from, rest } : [];
  });
  if (images?.next || begun.length === 0) return input;

  const steps = begun.map(({ entry, from }) => {
    const target = stepTarget(entry, `stays at ${from}`);
    return builder.add({ kind: 'cancel-upgrade', version: from, ...target, detail: 'put its old kubeadm back' });
  });
  builder.continueAfter(steps);
  const versions = [...new Set(observed.etcd?.members.flatMap(({ version }) => version ?? []))];
  if (versions.length > 1)
    builder.warn(`etcd is never downgraded, so its members stay at ${formatList(versions)} until the next upgrade.`);
  return { ...input, record: withChange(record, { put: begun.map(({ rest }) => rest) }) };
}

/** The cluster's rootfs image changes with its first master, and from then on the old file does not take it back. */
export function checkOldRootfs({ desired, images }: PlanInput): Problem | undefined {
  const { rootfs, superseded = [] } = images?.current ?? {};
  const old = desired.images.find((reference) => superseded.includes(reference));
  if (!rootfs || old === undefined || images?.next || desired.images.includes(rootfs.reference)) return undefined;
  return {
    code: 'downgrade',
    message: `The Clusterfile names ${old}, but a master has been upgraded to ${rootfs.version}, and is never downgraded.`,
    next: advice`To finish the upgrade, put ${rootfs.reference} in spec.image, and run: ${muster('apply')}`,
  };
}
