import type { Request } from '../model/request.js';
import { addressesOf } from './hosts.js';
import type { Options } from './options.js';
import type { Known } from './subject.js';

/** What the flags of `plan` and `apply` ask for. */
export function rosterRequest(options: Options, known: Known, folder: string): Request {
  const force = addressesOf(options.forceRemove ?? [], known);
  const seen = new Set([...force, ...(known.record.applied?.hosts ?? []).map(({ address }) => address)]);
  const unseen = [...known.record.hosts.values()].filter(
    ({ address, addedBy }) => addedBy?.folder !== folder && !seen.has(address),
  );
  return {
    force,
    unseen: options.upToDate ? [] : unseen.map(({ address }) => address),
    rejoin: addressesOf(options.rejoin ?? [], known),
    allowMassRemoval: options.allowMassRemoval,
    file: known.file,
  };
}
