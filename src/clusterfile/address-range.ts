import { isIPv4 } from 'node:net';
import {
  type Endpoint,
  formatEndpoint,
  ipv4ToNumber,
  numberToIpv4,
  parseEndpoint,
  parseIpv4Network,
  parseSubnet,
} from '../util/address.js';

/** One entry of `ips`: `count` consecutive addresses. Only IPv4 has more than one. */
export interface AddressRange extends Endpoint {
  readonly count: number;
}

/** Reads an address, or an inclusive `first-last`, either with an optional `:port`. */
export function parseRange(text: string): AddressRange | undefined {
  const ends = rangeEnds(text);
  if (ends === undefined) {
    const endpoint = parseEndpoint(text);
    return endpoint && { ...endpoint, count: 1 };
  }
  const [first, last] = ends;
  const count = ipv4ToNumber(last.address) - ipv4ToNumber(first) + 1;
  return count > 0 ? { ...last, address: first, count } : undefined;
}

export function formatRange({ address, port, count }: AddressRange): string {
  return formatEndpoint(count === 1 ? address : `${address}-${numberToIpv4(ipv4ToNumber(address) + count - 1)}`, port);
}

export function addressesIn({ address, count }: AddressRange): string[] {
  if (count === 1) return [address];
  const first = ipv4ToNumber(address);
  return Array.from({ length: count }, (_, index) => numberToIpv4(first + index));
}

/** Why `parseRange` refused the text. The text is quoted only if it looks like an IP address: it may be a password. */
export function explainBadRange(text: string): string {
  const subject = /^\d{1,3}\.\d{1,3}\.[\w.:/-]{1,40}$/.test(text) ? `"${text}"` : 'This';
  if (parseSubnet(text)) return `${subject} is a CIDR. List the hosts, or write a range such as ${exampleRange(text)}.`;
  if (rangeEnds(text)) return `${subject} runs backwards. Put the lower address first.`;
  if (/^[\d.:-]+$/.test(text) && /(^|[.-])0\d/.test(text) && text.includes('.')) {
    return `${subject} has an octet with a leading zero, which some programs read as octal. Remove the zero.`;
  }
  if (/^[\d.]+(:\d+)?-[\d.:]+$/.test(text)) {
    return `${subject} is not a range. Write both ends in full, and any port last: 192.0.2.1-192.0.2.9:22.`;
  }
  if (parseEndpoint(text.replace(/:\d*$/, ''))) return `${subject} needs a port from 1 to 65535.`;
  if (/[,;\s]/.test(text)) return 'This is not one address. Give each address an entry of its own in the list.';
  return `${subject} is not an IP address, a DNS name or a range.`;
}

function rangeEnds(text: string): [string, Endpoint] | undefined {
  const [, first = '', rest = ''] = /^([\d.]+) *- *([\d.:]+)$/.exec(text) ?? [];
  const last = parseEndpoint(rest);
  return isIPv4(first) && last && isIPv4(last.address) ? [first, last] : undefined;
}

function exampleRange(cidr: string): string {
  const range = hostsOfSubnet(cidr);
  return range && range.count > 1 ? formatRange(range) : '192.0.2.1-192.0.2.9';
}

/** An IPv4 subnet without its network and broadcast addresses, which a /31 and a /32 do not have. */
export function hostsOfSubnet(cidr: string): AddressRange | undefined {
  const network = parseIpv4Network(cidr);
  if (network === undefined) return undefined;
  const { first, size } = network;
  return size > 2
    ? { address: numberToIpv4(first + 1), count: size - 2 }
    : { address: numberToIpv4(first), count: size };
}
