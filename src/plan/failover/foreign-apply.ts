import { advice, muster, type Text } from '../../model/advice.js';
import type { ClusterRecord, Revision } from '../../model/record.js';

/** The state folder that `watch` runs from, and the digest of the settings that were last applied there. */
export interface OwnSettings {
  readonly folder: string;
  readonly digest: string;
}

const GO_ON = advice`To go on, apply the current Clusterfile from this machine: ${muster('apply')}`;

/** Why `watch` must not act on its settings, if somebody else may have applied others since. */
export function checkForeignApply(record: ClusterRecord, own: OwnSettings): Text | undefined {
  const { lastApply } = record;
  const unnoted = findUnnotedRun(record);
  if (unnoted) {
    if (unnoted.folder === own.folder) return undefined;
    return advice`${unnoted.who} changed the cluster at ${unnoted.at} with an older muster, and may have applied other settings. ${GO_ON}`;
  }
  if (!lastApply || lastApply.folder === own.folder || lastApply.digest === own.digest) return undefined;
  return advice`${lastApply.who} applied a Clusterfile with other settings at ${lastApply.at}. ${GO_ON}`;
}

/** The latest run of an older muster since the last noted apply. It may have been an apply too. */
export function findUnnotedRun({ lastApply, trail = [] }: ClusterRecord): Revision | undefined {
  // Only the order of the trail compares two machines, whose clocks may differ.
  const applied = trail.findLastIndex(({ folder, at }) => folder === lastApply?.folder && at <= lastApply.at);
  return trail.slice(applied + 1).findLast(({ tracksApply }) => !tracksApply);
}
