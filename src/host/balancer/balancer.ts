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
    return { ...common, ...files, balancer_manifest: stringify(haproxyPod(image), { version: '1.1' }) };
  }
  const { vip } = balancer;
  const flags = lvscareFlags(vip, masters, apiPort);
  const manifest = stringify(lvscarePod(image, flags, nodeAddress), { version: '1.1' });
  return { ...common, vip, node_address: nodeAddress, lvscare_flags: flags, balancer_manifest: manifest };
}

/** For the kubelet that starts the balancer before the join. It serves nothing, and collects no images. */
export function bootKubeletConfig(cgroupDriver: unknown, criSocket: string): string {
  return stringify({
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    staticPodPath: '/etc/kubernetes/manifests',
    containerRuntimeEndpoint: criSocket,
    cgroupDriver,
    failSwapOn: false,
    enableServer: false,
    healthzPort: 0,
    imageGCHighThresholdPercent: 100,
    authentication: { webhook: { enabled: false } },
    authorization: { mode: 'AlwaysAllow' },
  });
}
