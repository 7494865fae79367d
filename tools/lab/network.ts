import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { Site } from './site.js';

/** NIC 0 is on 198.18.0.0/24 and NIC 1 on 198.19.0.0/24. The operator is number 1 on both. */
type Nic = 0 | 1;

export const namespacesDirectory = '/run/netns';

export const address = (n: number, nic: Nic = 0) => `198.${18 + nic}.0.${n}`;
export const inNamespace = (name: string) => ['nsenter', `--net=${join(namespacesDirectory, name)}`];

const mac = (n: number, nic: Nic) => `02:00:00:00:0${nic}:${n.toString(16).padStart(2, '0')}`;
const port = (n: number, nic: Nic) => `h${n}-eth${nic}`;
const secondNicMark = (site: Site, n: number) => join(site.disk(n), 'second-nic');
const nicsOf = (site: Site, n: number): Nic[] => (existsSync(secondNicMark(site, n)) ? [0, 1] : [0]);
const isConnected = (site: Site, n: number) => existsSync(join(namespacesDirectory, site.host(n)));

const hidingRules = `table ip lab {
  set hidden { type ipv4_addr; }
  chain input { type filter hook input priority 0; ip saddr @hidden drop; }
  chain output { type filter hook output priority 0; ip daddr @hidden drop; }
}`;

/** The lab is sealed because no link ever joins its namespaces to the machine's. */
export async function createNetwork(site: Site): Promise<void> {
  await execa`ip netns add ${site.operator}`;
  const bridges = ([0, 1] as const).flatMap((nic) => [
    `link add br${nic} type bridge`,
    `address add ${address(1, nic)}/24 dev br${nic}`,
    `link set br${nic} address ${mac(1, nic)} up`,
  ]);
  await ip(site.operator, ['link set lo up', ...bridges]);
  await nft(site, hidingRules);
}

export async function connect(site: Site, n: number): Promise<void> {
  await execa`ip netns add ${site.host(n)}`;
  for (const nic of nicsOf(site, n)) await plugIn(site, n, nic);

  const peers = Array.from({ length: 253 }, (_, index) => index + 2).filter((peer) => peer !== n);
  const podRoutes = peers.map((peer) => `route add 100.64.${peer}.0/24 via ${address(peer)}`);
  await ip(site.host(n), ['link set lo up', `route add default via ${address(1)}`, ...podRoutes]);
  await execa`${inNamespace(site.host(n))} sh -c ${'echo 1 > /proc/sys/net/ipv4/ip_forward'}`;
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

export async function setLinks(site: Site, n: number, state: 'up' | 'down'): Promise<void> {
  const commands = nicsOf(site, n).map((nic) => `link set ${port(n, nic)} ${state}`);
  await ip(site.operator, commands);
}

export async function setHidden(site: Site, n: number, hidden: boolean): Promise<void> {
  const element = `element ip lab hidden { ${address(n, 0)}, ${address(n, 1)} }`;
  // nft refuses to delete what is absent.
  await nft(site, hidden ? `add ${element}` : `add ${element}; delete ${element}`);
}

async function plugIn(site: Site, n: number, nic: Nic): Promise<void> {
  const peer = `name eth${nic} address ${mac(n, nic)} netns ${site.host(n)}`;
  await ip(site.operator, [`link add ${port(n, nic)} up master br${nic} type veth peer ${peer}`]);
  await ip(site.host(n), [`address add ${address(n, nic)}/24 dev eth${nic}`, `link set eth${nic} up`]);
}

async function ip(namespace: string, commands: string[]): Promise<void> {
  await execa({ input: `${commands.join('\n')}\n` })`ip -n ${namespace} -batch -`;
}

async function nft(site: Site, script: string): Promise<void> {
  await execa`${inNamespace(site.operator)} nft ${script}`;
}
