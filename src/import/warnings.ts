import { advice, muster, type Text } from '../model/advice.js';
import type { ListedMember } from '../model/observed.js';
import type { ImportHints } from './hints.js';
import type { FoundHost } from './match-node.js';

/** Where what we were told, the Nodes, etcd and the machines disagree. */
export function importWarnings(
  lead: ImportHints,
  found: readonly FoundHost[],
  members: readonly ListedMember[],
): Text[] {
  const hosts = found.map(({ record }) => record);
  const orphans = members.filter(({ id }) => !hosts.some(({ memberId }) => memberId === id));
  const absentees = lead.listed.filter(
    ({ address, role }) => (role === 'master' || role === 'node') && !hosts.some((host) => host.address === address),
  );
  return [
    ...found.flatMap(({ record: { name, address }, unseen }) =>
      unseen === undefined
        ? []
        : `Could not log in to ${name} at ${address}. It is on record, and its key is pinned at the first login. ${unseen}`,
    ),
    ...orphans.map(
      ({ id, name }) =>
        advice`The etcd member ${name || id} is an orphan, with no Node. To take it out, run: ${muster('etcd remove-member', id)}`,
    ),
    ...absentees.map(({ address }) => `${address} is listed, but has no Node in the cluster, and was not imported.`),
  ];
}
