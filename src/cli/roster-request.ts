import type { Request } from '../model/request.js';
import { addressesOf } from './hosts.js';
import type { Options } from './options.js';
import type { Known } from './subject.js';

/** What the flags of `plan` and `apply` ask for. */
export function rosterRequest(options: Options, known: Known): Request {
  return {
    force: addressesOf(options.forceRemove ?? [], known),
    rejoin: addressesOf(options.rejoin ?? [], known),
    allowMassRemoval: options.allowMassRemoval,
    file: known.file,
  };
}
