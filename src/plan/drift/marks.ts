import { formatTaint, groupOf, ownedMarks, taintId } from '../../model/group.js';
import type { ObservedNode } from '../../model/observed.js';
import type { NodeMarks } from '../../model/workload.js';
import { isSameJson } from '../../util/equal.js';
import { formatList } from '../../util/words.js';
import { stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { Projection } from '../membership/projection.js';

type MarkedNode = Pick<ObservedNode, 'labels' | 'taints' | 'owned'>;

/** Gives a Node its group's labels and taints, and takes off those that muster gave it and the group no longer has. */
export function repairMarks(host: WorkingHost, { builder, input }: Projection): void {
  const { node, wanted, recorded } = host;
  if (!node || wanted?.role !== recorded.role) return;
  const group = groupOf(input.desired, recorded);
  if (hasMarks(node, group)) return;

  const notes = listMarkChanges(node, group);
  const detail = notes.length > 0 ? '' : 'note which of them come from the Clusterfile';
  builder.add({ kind: 'mark-node', ...stepTarget(host, 'its labels or taints change'), detail, notes });
  const present = node.taints.map(formatTaint);
  const evicting = group.taints.filter(
    (taint) => taint.effect === 'NoExecute' && !present.includes(formatTaint(taint)),
  );
  if (evicting.length > 0)
    builder.warn(
      `${formatList(evicting.map(formatTaint))} evicts each pod that does not tolerate it at once, whatever its budget.`,
    );
}

export function hasMarks(node: MarkedNode, wanted: NodeMarks): boolean {
  const { owned = { labels: [], taints: [] } } = node;
  return isSameJson(owned, ownedMarks(wanted)) && listMarkChanges(node, wanted).length === 0;
}

function listMarkChanges({ labels, taints, owned }: MarkedNode, wanted: NodeMarks): string[] {
  const found = new Map(Object.entries(labels));
  const [present, staying] = [taints.map(formatTaint), ownedMarks(wanted)];
  const isDropped = (kind: 'labels' | 'taints', id: string): boolean =>
    owned?.[kind].includes(id) === true && !staying[kind].includes(id);
  return [
    ...Object.entries(wanted.labels)
      .filter(([key, value]) => found.get(key) !== value)
      .map(
        ([key, value]) => `set the label ${key}=${value}${found.has(key) ? ` (now ${found.get(key) || '""'})` : ''}`,
      ),
    ...[...found.keys()].filter((key) => isDropped('labels', key)).map((key) => `take off the label ${key}`),
    ...wanted.taints.map(formatTaint).flatMap((taint) => (present.includes(taint) ? [] : `set the taint ${taint}`)),
    ...taints
      .filter((taint) => isDropped('taints', taintId(taint)))
      .map((taint) => `take off the taint ${formatTaint(taint)}`),
  ];
}
