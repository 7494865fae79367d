import { stringify } from 'yaml';
import type { Balancer } from '../../model/api-endpoint.js';
import type { ClusterIdentity } from '../../model/record.js';
import type { ScriptVariables } from '../exec/script.js';
import { haproxyConfig, haproxyPod } from './haproxy.js';
import { lvscareFlags, lvscarePod } from './lvscare.js';

/** What `balancer.sh` needs in order to write a balancer. */
export function balancerValues(
  balancer: Balancer,
  { apiPort, endpointName }: Pick<ClusterIdentity, 'apiPort' | 'endpointName'>,
  nodeAddress: string,
): ScriptVariables {
  const { image, masters } = balancer;
  const common = { api_port: apiPort, endpoint_name: endpointName };
  if (balancer.kind === 'haproxy') {
    const files = {
      balancer_config: haproxyConfig(masters, apiPort),
      balancer_summary: [image, ...masters].join(' '),
    };
    return { ...common, ...files, balancer_manifest: stringify(haproxyPod(image, apiPort), { version: '1.1' }) };
  }
  const { vip } = balancer;
  const flags = lvscareFlags(vip, masters, apiPort);
  const manifest = stringify(lvscarePod(image, flags, nodeAddress), { version: '1.1' });
  return { ...common, vip, node_address: nodeAddress, lvscare_flags: flags, balancer_manifest: manifest };
}
