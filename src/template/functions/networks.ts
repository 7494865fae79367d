import { isIPv4 } from 'node:net';
import { parseSubnet } from '../../model/address.js';
import { Fault } from '../error.js';
import type { Value } from '../value.js';
import { fixed, type Functions, int, string } from './signature.js';

interface Network {
  readonly first: number;
  readonly size: number;
  readonly prefix: number;
}

/** Those that sealos adds. */
export const networks: Functions = {
  ipNet: fixed([network], ({ first, prefix }) => `${toAddress(first)}/${prefix}`),
  ipAt: fixed([network, int], ({ first, size }, index) => {
    if (index < 0 || index >= size) throw new Fault('The index is outside the network.');
    return toAddress(first + index);
  }),
};

function network(cidr: Value): Network {
  const subnet = parseSubnet(string(cidr));
  if (subnet === undefined || !isIPv4(subnet.address)) throw new Fault('Expected an IPv4 CIDR, such as 10.96.0.0/22.');
  const address = subnet.address.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);
  const size = 2 ** (32 - subnet.prefix);
  return { first: address - (address % size), size, prefix: subnet.prefix };
}

function toAddress(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 0xff).join('.');
}
