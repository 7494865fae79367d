import { OperatorError } from '../model/problem.js';
import { formatEndpoint } from '../util/address.js';
import { addressesIn, explainBadRange, hostsOfSubnet, parseRange } from './address-range.js';
import { MAX_HOSTS } from './limits.js';

/** Expands `--masters` or `--nodes` to endpoints, each once and in the order given. */
export function parseHostList(text: string): string[] {
  const ports = new Map<string, number | undefined>();
  for (const entry of text
    .split(',')
    .map((each) => each.trim())
    .filter(Boolean)) {
    const range = hostsOfSubnet(entry) ?? parseRange(entry);
    if (range === undefined)
      throw badList(entry.includes('/') ? 'A subnet must be an IPv4 CIDR, without a port.' : explainBadRange(entry));
    if (ports.size + range.count > MAX_HOSTS)
      throw badList(`This makes more than ${MAX_HOSTS.toLocaleString('en')} hosts.`);
    for (const address of addressesIn(range)) {
      if (ports.has(address) && ports.get(address) !== range.port)
        throw badList(`${address} is listed with two ports.`);
      ports.set(address, range.port);
    }
  }
  return [...ports].map(([address, port]) => formatEndpoint(address, port));
}

function badList(message: string): OperatorError {
  const next = 'Write hosts with commas between: 192.0.2.1,192.0.2.2:2222,192.0.2.10-192.0.2.19,192.0.2.32/29';
  return new OperatorError({ code: 'invalid-host-list', message, next });
}
