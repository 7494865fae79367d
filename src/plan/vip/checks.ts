import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { ApiVip } from '../../model/settings.js';
import type { Blocked } from '../../model/step.js';
import { isSameVip, type Link } from '../../model/vip.js';
import { inSubnet, ipv4ToNumber, parseIpv4Network } from '../../util/address.js';
import { formatList } from '../../util/words.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

/** Refuses a new `apiVip` that another machine has, or that a master could not hold. */
export function checkNewVip(input: PlanInput, inventory: Inventory): Blocked[] {
  const vip = newVip(input);
  if (!vip) return [];
  const problems = inventory.entries.flatMap((entry) => {
    const { address, name, wanted, recorded, facts } = entry;
    const isOffSubnet = wanted?.role === 'master' && facts && checkLink(vip, name, facts, recorded?.nodeAddress);
    const problem = checkOwnAddress(vip, entry) ?? isOffSubnet;
    return problem ? [{ host: address, ...problem }] : [];
  });
  const occupant = input.observed.vipOccupant;
  if (problems.length > 0 || !occupant) return problems.slice(0, 1);
  const problem = inUse(
    vip,
    `the machine with the hardware address ${occupant.mac} answers ${occupant.seenFrom} for it`,
  );
  return inventory.entries.slice(0, 1).map(({ address }) => ({ host: address, ...problem }));
}

/** The master that should ask its subnet whether a new VIP is in use. There is none if the address is already ours. */
export function findVipProber(input: PlanInput, { entries }: Inventory): MatchedHost | undefined {
  const vip = newVip(input);
  if (!vip || vip.address === input.record.apiVip?.address) return undefined;
  if (entries.some(({ recorded, facts }) => recorded && facts?.vip?.address === vip.address)) return undefined;
  return entries.find(({ wanted, facts }) => wanted?.role === 'master' && facts && findLink(vip, facts));
}

/** The network on which the host would hold the VIP. */
export function findLink({ address, interface: device }: ApiVip, { links = [] }: HostFacts): Link | undefined {
  return links.find((link) => inSubnet(address, link.cidr) && link.interface === (device ?? link.interface));
}

/** Why this master could not hold the VIP. Offline its networks are unknown, and nothing is refused. */
export function checkLink(vip: ApiVip, name: string, facts: HostFacts, nodeAddress?: string): Problem | undefined {
  if (!facts.links) return undefined;
  const why = whyUnfit(vip, name, facts, nodeAddress);
  if (why === undefined) return undefined;
  return {
    code: 'vip-off-subnet',
    message: `${name} cannot hold the apiVip ${vip.address}: ${why}.`,
    next: 'Choose a free address on a subnet that every master is on. Masters on different subnets need a load balancer instead.',
  };
}

function whyUnfit(vip: ApiVip, name: string, facts: HostFacts, nodeAddress?: string): string | undefined {
  const link = findLink(vip, facts);
  if (!link) {
    const links = formatList((facts.links ?? []).map((each) => `${each.cidr} on ${each.interface}`));
    return `it is on no subnet of ${vip.interface ?? name}. ${name} has ${links || 'no address'}`;
  }
  if (nodeAddress !== undefined && nodeAddress.includes(':') !== vip.address.includes(':'))
    return `its node address, ${nodeAddress}, is of the other IP version`;
  const network = parseIpv4Network(link.cidr);
  const isReserved =
    network &&
    network.size > 2 &&
    [network.first, network.first + network.size - 1].includes(ipv4ToNumber(vip.address));
  return isReserved ? `that is the network or broadcast address of ${link.cidr}` : undefined;
}

function newVip({ desired, record, request }: PlanInput): ApiVip | undefined {
  const { apiVip } = desired.settings;
  return request.kind === 'clusterfile' && !isSameVip(apiVip, record.apiVip) ? apiVip : undefined;
}

function checkOwnAddress(vip: ApiVip, { name, facts, recorded }: MatchedHost): Problem | undefined {
  const hasIt = facts?.addresses.includes(vip.address) === true || recorded?.nodeAddress === vip.address;
  return hasIt ? inUse(vip, `${name} has it`) : undefined;
}

function inUse({ address }: ApiVip, evidence: string): Problem {
  return {
    code: 'vip-in-use',
    message: `The apiVip ${address} is in use: ${evidence}.`,
    next: 'Choose an address that no machine has, and that DHCP does not hand out.',
  };
}
