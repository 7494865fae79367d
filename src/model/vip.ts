import type { ApiVip } from './settings.js';

/** How one master runs keepalived. */
export interface VipConfig extends ApiVip {
  /** The node addresses of all the masters, sorted. */
  readonly masters: readonly string[];
}

/** What a master says of the VIP that muster has set up there. */
export interface VipFacts extends ApiVip {
  readonly isRunning: boolean;
  /** It has the address now. */
  readonly holds: boolean;
}

/** A network that a host is directly on. */
export interface Link {
  readonly interface: string;
  /** The host's own address, with the prefix length. */
  readonly cidr: string;
}

/** Another machine that has the address. */
export interface VipOccupant {
  readonly mac: string;
  /** The name of the master that saw it. */
  readonly seenFrom: string;
}

export type VipAction = Readonly<
  | { kind: 'configure-vip'; config: VipConfig }
  // `hosts` are the masters that run keepalived.
  | { kind: 'confirm-vip'; address: string; hosts: readonly string[] }
  // Stops keepalived on a master that is about to leave.
  | { kind: 'release-vip' }
  | { kind: 'remove-vip' }
>;

/** The value of the mark `vip` on a master that has this configuration. */
export function vipMark({ address, interface: device, masters }: VipConfig): string {
  return [address, device ?? '-', ...masters].join(' ');
}

export function isSameVip(a: ApiVip | undefined, b: ApiVip | undefined): boolean {
  return a?.address === b?.address && a?.interface === b?.interface;
}
