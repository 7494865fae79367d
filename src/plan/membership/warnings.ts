import { advice, muster } from '../../model/advice.js';
import { systemImages } from '../../model/image.js';
import { peerAddresses } from '../../model/observed.js';
import { formatList } from '../../util/words.js';
import type { PlanBuilder } from '../builder.js';
import type { Inventory } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { describeMember } from '../safety/quorum.js';
import type { MembershipChange } from './change.js';
import { loginWarnings } from '../status/warnings.js';

/** What the operator should know, though the plan does nothing about it. */
export function addWarnings(
  input: PlanInput,
  inventory: Inventory,
  changes: readonly MembershipChange[],
  builder: PlanBuilder,
): void {
  if (input.observed.assumed) {
    const assumption = input.record.identity ? 'that the record is true' : 'blank hosts, since there is no record';
    builder.warn(`Offline: no host was contacted. This plan assumes ${assumption}.`);
    noteUnknownImages(input, builder);
  }
  // When the Clusterfile itself is applied, its reader has warned of an even number of masters.
  if (input.request.kind !== 'clusterfile') return noteMasterCount(inventory, changes, builder);
  noteUnmanaged(inventory, builder);
  for (const warning of loginWarnings(input)) builder.warn(warning);
  for (const { address } of input.desired.hosts.filter(({ role }) => role === 'registry')) {
    builder.warn(`${address} is not used: only a master or a worker can have the registry.`);
  }
}

function noteMasterCount(inventory: Inventory, changes: readonly MembershipChange[], builder: PlanBuilder): void {
  const masters = inventory.entries.filter(({ wanted }) => wanted?.role === 'master').length;
  const changesMasters = changes.some(
    ({ entry }) => entry.wanted?.role === 'master' || entry.recorded?.role === 'master',
  );
  if (changesMasters && builder.hasSteps && masters > 0 && masters % 2 === 0) {
    const consequence =
      masters === 2 ? 'the death of either stops the cluster' : `they survive no more deaths than ${masters - 1} do`;
    builder.warn(`${masters} masters are an even number: ${consequence}.`);
  }
}

function noteUnmanaged({ unmanagedNodes, unmanagedMembers }: Inventory, builder: PlanBuilder): void {
  const names = formatList(unmanagedNodes.map(({ name }) => name));
  if (unmanagedNodes.length === 1) builder.warn(`The Node ${names} was not added by muster, and is left alone.`);
  if (unmanagedNodes.length > 1) builder.warn(`The Nodes ${names} were not added by muster, and are left alone.`);
  for (const member of unmanagedMembers.filter(({ name }) => !unmanagedNodes.some((node) => node.name === name))) {
    builder.warn(
      advice`etcd's ${describeMember(member)} at ${peerAddresses(member).join(', ')} is an orphan, with no Node, and is left alone. To take it out, run: ${muster('etcd remove-member', member.id)}`,
    );
  }
}

function noteUnknownImages({ desired, record }: PlanInput, builder: PlanBuilder): void {
  const known = record.images
    ? [...systemImages(record.images), ...record.images.applications, ...(record.images.superseded ?? [])]
    : [];
  const unknown = desired.images.filter((reference) => !known.includes(reference));
  if (unknown.length > 0)
    builder.warn(`It leaves out the steps of ${formatList(unknown)}, since no registry was asked either.`);
}
