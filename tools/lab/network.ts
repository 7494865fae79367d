import { existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { type Nic, Site } from './site.js';

export const namespacesDirectory = '/run/netns';

export const inNamespace = (name: string) => ['nsenter', `--net=${join(namespacesDirectory, name)}`];
export const mac = (n: number, nic: Nic) => `02:00:00:00:0${nic}:${n.toString(16).padStart(2, '0')}`;
export const port = (n: number, nic: Nic) => `h${n}-eth${nic}`;

const secondNicMark = (site: Site, n: number) => join(site.disk(n), 'second-nic');
const nicsOf = (site: Site, n: number): Nic[] => (existsSync(secondNicMark(site, n)) ? [0, 1] : [0]);
const numberMark = (site: Site, n: number) => join(site.disk(n), 'number');
const allHosts = Array.from({ length: 253 }, (_, index) => index + 2);
const isConnected = (site: Site, n: number) => existsSync(join(namespacesDirectory, site.host(n)));

const forwardingSwitch = { ipv4: 'ipv4/ip_forward', ipv6: 'ipv6/conf/all/forwarding' };

function hidingRules({ family }: Site): string {
  const header = family === 'ipv4' ? 'ip' : 'ip6';
  return `table inet lab {
    set hidden { type ${family}_addr; }
    chain input { type filter hook input priority 0; ${header} saddr @hidden drop; }
    chain output { type filter hook output priority 0; ${header} daddr @hidden drop; }
  }`;
}

/** The lab is sealed because no link ever joins its namespaces to the machine's. */
export async function createNetwork(site: Site): Promise<void> {
  await execa`ip netns add ${site.operator}`;
  const bridges = ([0, 1] as const).flatMap((nic) => [
    `link add br${nic} type bridge`,
    addAddress(site, 1, nic, `br${nic}`),
    `link set br${nic} address ${mac(1, nic)} up`,
  ]);
  await ip(site.operator, ['link set lo up', ...bridges]);
  await nft(site, hidingRules(site));
}

export async function connect(site: Site, n: number, forwards: boolean): Promise<void> {
  await execa`ip netns add ${site.host(n)}`;
  for (const nic of nicsOf(site, n)) await plugIn(site, n, nic);
  await ip(site.host(n), ['link set lo up', ...addRoutes(site, n)]);

  // It is set either way, since a new namespace inherits the machine's.
  const forwarding = `echo ${forwards ? 1 : 0} > /proc/sys/net/${forwardingSwitch[site.family]}`;
  await execa`${inNamespace(site.host(n))} sh -c ${forwarding}`;
}

export async function disconnect(site: Site, n: number): Promise<void> {
  if (!isConnected(site, n)) return;
  // A boot that was interrupted may not have made the link.
  for (const nic of nicsOf(site, n)) await execa({ reject: false })`ip -n ${site.operator} link delete ${port(n, nic)}`;
  await execa`ip netns delete ${site.host(n)}`;
}

export async function addSecondNic(site: Site, n: number): Promise<void> {
  if (nicsOf(site, n).includes(1)) return;
  await writeFile(secondNicMark(site, n), '');
  if (isConnected(site, n)) await plugIn(site, n, 1);
}

/** The address that host n has now. Only that of its first NIC can change. */
export function addressOf(site: Site, n: number, nic: Nic = 0): string {
  const isRenumbered = nic === 0 && allHosts.includes(n) && existsSync(numberMark(site, n));
  return site.address(isRenumbered ? Number(readFileSync(numberMark(site, n), 'utf8')) : n, nic);
}

export async function renumber(site: Site, n: number, to: number): Promise<void> {
  await writeFile(numberMark(site, n), String(to));
  for (const each of allHosts.filter((host) => isConnected(site, host))) {
    const own = each === n ? ['address flush dev eth0 scope global', addAddress(site, n, 0, 'eth0')] : [];
    await ip(site.host(each), [...own, ...addRoutes(site, each)]);
  }
}

export async function setLinks(site: Site, n: number, state: 'up' | 'down'): Promise<void> {
  const commands = nicsOf(site, n).map((nic) => `link set ${port(n, nic)} ${state}`);
  await ip(site.operator, commands);
}

export async function setHidden(site: Site, n: number, hidden: boolean): Promise<void> {
  const element = `element inet lab hidden { ${addressOf(site, n)}, ${site.address(n, 1)} }`;
  // nft refuses to delete what is absent.
  await nft(site, hidden ? `add ${element}` : `add ${element}; delete ${element}`);
}

/** The `ip` commands with which a host that has a kernel of its own joins the network. */
export function networkSetup(site: Site, n: number): string[] {
  return [addAddress(site, n, 0, 'eth0'), 'link set eth0 up', ...addRoutes(site, n)];
}

async function plugIn(site: Site, n: number, nic: Nic): Promise<void> {
  const peer = `name eth${nic} address ${mac(n, nic)} netns ${site.host(n)}`;
  await ip(site.operator, [`link add ${port(n, nic)} up master br${nic} type veth peer ${peer}`]);
  await ip(site.host(n), [addAddress(site, n, nic, `eth${nic}`), `link set eth${nic} up`]);
}

function addAddress(site: Site, n: number, nic: Nic, device: string): string {
  const address = addressOf(site, n, nic);
  // An IPv6 address cannot be used until the search for a duplicate has ended.
  return `address add ${site.family === 'ipv4' ? `${address}/24` : `${address}/64 nodad`} dev ${device}`;
}

function addRoutes(site: Site, n: number): string[] {
  const peers = allHosts.filter((peer) => addressOf(site, peer) !== addressOf(site, n));
  const podRoutes = peers.map((peer) => `route replace ${site.podRange(peer)} via ${addressOf(site, peer)}`);
  return [`route replace default via ${site.address(1)}`, ...podRoutes];
}

async function ip(namespace: string, commands: string[]): Promise<void> {
  await execa({ input: `${commands.join('\n')}\n` })`ip -n ${namespace} -batch -`;
}

export async function nft(site: Site, script: string): Promise<void> {
  await execa`${inNamespace(site.operator)} nft ${script}`;
}
