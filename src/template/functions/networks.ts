import { type Ipv4Network, numberToIpv4, parseIpv4Network } from '../../util/address.js';
import { TemplateFault } from '../error.js';
import type { Value } from '../value.js';
import { fixed, type Functions, int, string } from './signature.js';

const network = (cidr: Value): Ipv4Network => parseIpv4Network(string(cidr)) ?? notANetwork();

/** Those that sealos adds. */
export const networks: Functions = {
  ipNet: fixed([network], ({ first, prefix }) => `${numberToIpv4(first)}/${prefix}`),
  ipAt: fixed([network, int], ({ first, size }, index) => {
    if (index < 0 || index >= size) throw new TemplateFault('The index is outside the network.');
    return numberToIpv4(first + index);
  }),
};

function notANetwork(): never {
  throw new TemplateFault('Expected an IPv4 CIDR, such as 10.96.0.0/22.');
}
