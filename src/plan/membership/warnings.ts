import { systemImages } from '../../model/image.js';
import { answered, peerAddresses } from '../../model/observed.js';
import { list } from '../../util/words.js';
import type { Draft } from '../builder.js';
import type { Roll } from '../inventory/match-hosts.js';
import type { Situation } from '../plan-input.js';
import { labelOf } from '../safety/quorum.js';
import type { Move } from './check-changes.js';

/** What the operator should know, though the plan does nothing about it. */
export function addNotices(situation: Situation, roll: Roll, moves: readonly Move[], draft: Draft): void {
  if (situation.live.assumed) {
    const assumption = situation.record.identity ? 'that the record is true' : 'blank hosts, since there is no record';
    draft.warn(`Offline: no host was contacted. This plan assumes ${assumption}.`);
    noteUnknownImages(situation, draft);
  }
  // Where the file itself is applied, its reader has said this.
  if (situation.request.only) return noteMasterCount(roll, moves, draft);
  noteStrays(roll, draft);
  noteWrongPasswords(situation, draft);
  for (const { address } of situation.desired.hosts.filter(({ role }) => role === 'registry')) {
    draft.warn(`${address} is not used: only a master or a worker can have the registry.`);
  }
}

function noteMasterCount(roll: Roll, moves: readonly Move[], draft: Draft): void {
  const masters = roll.entries.filter(({ wanted }) => wanted?.role === 'master').length;
  const changes = moves.some(({ entry }) => entry.wanted?.role === 'master' || entry.recorded?.role === 'master');
  if (changes && draft.hasSteps && masters > 0 && masters % 2 === 0) {
    const bearable =
      masters === 2 ? 'the death of either stops the cluster' : `they survive no more deaths than ${masters - 1} do`;
    draft.warn(`${masters} masters are an even number: ${bearable}.`);
  }
}

function noteStrays({ strayNodes, strayMembers }: Roll, draft: Draft): void {
  for (const { name } of strayNodes) draft.warn(`The Node ${name} was not added by muster, and is left alone.`);
  for (const member of strayMembers.filter(({ name }) => !strayNodes.some((node) => node.name === name))) {
    draft.warn(
      `etcd's ${labelOf(member)} at ${peerAddresses(member).join(', ')} is an orphan, with no Node, and is left alone. ` +
        `To take it out, run: muster etcd remove-member ${member.id}`,
    );
  }
}

function noteUnknownImages({ desired, record }: Situation, draft: Draft): void {
  const known = record.images
    ? [...systemImages(record.images), ...record.images.applications, ...(record.images.superseded ?? [])]
    : [];
  const unknown = desired.images.filter((reference) => !known.includes(reference));
  if (unknown.length > 0)
    draft.warn(`It leaves out the steps of ${list(unknown)}, since no registry was asked either.`);
}

/** A file with no password, as `import` writes it, relies on the record, and is not wrong. */
function noteWrongPasswords({ desired, live }: Situation, draft: Draft): void {
  const wrong = desired.hosts.filter(({ address, login: { password } }) => {
    const sighting = live.hosts.get(address);
    return (
      !live.assumed &&
      password !== undefined &&
      answered(sighting) &&
      (sighting.login.password ?? password) !== password
    );
  });
  if (wrong.length > 0)
    draft.warn(`The password that worked on ${list(wrong.map(({ address }) => address))} is not the Clusterfile's.`);
}
