import { BlockList, isIP, isIPv4, isIPv6, SocketAddress } from 'node:net';

export interface Endpoint {
  /** An IP address in canonical form, or a DNS name in lower case. */
  readonly address: string;
  readonly port?: number;
}

interface Subnet {
  readonly address: string;
  readonly prefix: number;
}

const MAX_ENDPOINT_LENGTH = 260;

/** Reads one `address`, `address:port` or `[IPv6]:port`. What it returns is safe as an argument to any command. */
export function parseEndpoint(text: string): Endpoint | undefined {
  if (text.length > MAX_ENDPOINT_LENGTH) return undefined;
  const match = /^\[([^\]]*:[^\]]*)\](?::(\d+))?$/.exec(text) ?? /^([^:]+):(\d+)$/.exec(text);
  const [, host = text, port] = match ?? [];
  const address = canonicalIp(host) ?? canonicalName(host);
  if (address === undefined) return undefined;
  if (port === undefined) return { address };
  return Number(port) >= 1 && Number(port) <= 65_535 ? { address, port: Number(port) } : undefined;
}

export function formatEndpoint(address: string, port?: number): string {
  if (port === undefined) return address;
  return address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`;
}

/** The loopback address of the same family. */
export function loopbackFor(address: string): string {
  return isIPv6(address) ? '::1' : '127.0.0.1';
}

export function parseSubnet(cidr: string): Subnet | undefined {
  const [, ip = '', prefix] = /^([^/]+)\/(\d{1,3})$/.exec(cidr) ?? [];
  const address = canonicalIp(ip);
  if (address === undefined || Number(prefix) > (isIPv4(address) ? 32 : 128)) return undefined;
  return { address, prefix: Number(prefix) };
}

/** False for a DNS name, and for an address of the other family. */
export function inSubnet(ip: string, cidr: string): boolean {
  const subnet = parseSubnet(cidr);
  if (subnet === undefined || isIP(ip) !== isIP(subnet.address)) return false;
  const family = isIPv4(ip) ? 'ipv4' : 'ipv6';
  const members = new BlockList();
  members.addSubnet(subnet.address, subnet.prefix, family);
  return members.check(ip, family);
}

export function ipv4ToNumber(ipv4: string): number {
  return ipv4.split('.').reduce((sum, octet) => sum * 256 + Number(octet), 0);
}

export function numberToIpv4(value: number): string {
  return [24, 16, 8, 0].map((shift) => (value >>> shift) & 0xff).join('.');
}

/** `size` consecutive addresses starting at `first`, as numbers. */
export interface Ipv4Network {
  readonly first: number;
  readonly size: number;
  readonly prefix: number;
}

/** The network that contains the address, so `192.0.2.7/24` gives the same as `192.0.2.0/24`. */
export function parseIpv4Network(cidr: string): Ipv4Network | undefined {
  const subnet = parseSubnet(cidr);
  if (subnet === undefined || !isIPv4(subnet.address)) return undefined;
  const size = 2 ** (32 - subnet.prefix);
  return { first: Math.floor(ipv4ToNumber(subnet.address) / size) * size, size, prefix: subnet.prefix };
}

export function canonicalIp(text: string): string | undefined {
  if (isIPv4(text)) return text;
  if (!isIPv6(text) || text.includes('%')) return undefined;
  // An IPv4-mapped address, such as ::ffff:192.0.2.1, is the same host as the IPv4 address.
  return new SocketAddress({ address: text, family: 'ipv6' }).address.replace(/^::ffff:(?=\d+\.)/, '');
}

function canonicalName(text: string): string | undefined {
  const labels = text.replace(/\.$/, '').split('.');
  if (!labels.every((label) => /^\w([\w-]{0,61}\w)?$/.test(label))) return undefined;
  const name = labels.join('.').toLowerCase();
  // Resolvers read `10.1`, `010.0.0.1` and `0x7f` as addresses, and `192.0.2.1O` is a typo.
  const isMistypedIp = /(^|\.)([\d-]+|0x[\da-f]*)$/.test(name) || /^(\d+\.){3}[^.]*$/.test(name);
  return isMistypedIp || name.length > 253 ? undefined : name;
}
