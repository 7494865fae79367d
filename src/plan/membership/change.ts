import type { NodeRole } from '../../model/record.js';
import type { Impact } from '../../model/workload.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import type { Removal } from './decide-host.js';

export interface Join {
  readonly reason: string;
  readonly role: NodeRole;
  readonly nodeAddress: string;
  readonly version: string;
}

interface Leaves {
  readonly leave: Removal;
  readonly impact?: Impact;
}

/** A decision that has passed the checks on its own host, and has yet to get its place in the order. */
export type MembershipChange = { readonly entry: MatchedHost } & Readonly<
  | { kind: 'cancel-removal'; leave?: undefined; join?: undefined }
  | { kind: 'join'; leave?: undefined; join: Join }
  | ({ kind: 'remove'; join?: undefined } & Leaves)
  | ({ kind: 'rejoin'; join: Join } & Leaves)
>;

export type JoiningChange = MembershipChange & { readonly join: Join };
export type LeavingChange = MembershipChange & Leaves;
