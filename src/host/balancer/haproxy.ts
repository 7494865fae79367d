import { stringify } from 'yaml';
import type { Balancer } from '../../model/observed.js';
import type { ClusterIdentity } from '../../model/record.js';
import { formatEndpoint } from '../../util/address.js';
import type { ScriptVariables } from '../exec/script.js';
import { lvscareFlags, lvscarePod } from './lvscare.js';

const CONFIG_FOLDER = '/usr/local/etc/haproxy/muster';

/** What `balancer.sh` needs in order to write a balancer. */
export function balancerValues(
  { image, masters, vip }: Balancer,
  { apiPort, endpointName }: Pick<ClusterIdentity, 'apiPort' | 'endpointName'>,
  nodeAddress: string,
): ScriptVariables {
  const common = { api_port: apiPort, endpoint_name: endpointName };
  if (vip === undefined) {
    const balancer = {
      balancer_config: haproxyConfig(masters, apiPort),
      balancer_summary: [image, ...masters].join(' '),
    };
    return { ...common, ...balancer, balancer_manifest: stringify(staticPod(image), { version: '1.1' }) };
  }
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

function haproxyConfig(masters: readonly string[], port: number): string {
  const servers = masters.map((master, index) => `  server master-${index + 1} ${formatEndpoint(master, port)}\n`);
  return `global
  maxconn 400
  # After a reload, the old process no longer cuts its sessions with a dead master, so it must not linger.
  hard-stop-after 5s
defaults
  mode tcp
  timeout connect 2s
  timeout check 2s
  timeout client 1h
  timeout server 1h
  retries 3
  option redispatch 1
listen api
  bind 127.0.0.1:${port}
  balance first
  option httpchk GET /readyz
  default-server check check-ssl verify none inter 1s fall 2 rise 2 on-marked-down shutdown-sessions
${servers.join('')}`;
}

function staticPod(image: string): object {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'muster-balancer', namespace: 'kube-system' },
    spec: {
      hostNetwork: true,
      priorityClassName: 'system-node-critical',
      containers: [
        {
          name: 'haproxy',
          image,
          imagePullPolicy: 'IfNotPresent',
          command: ['haproxy', '-W', '-db', '-f', `${CONFIG_FOLDER}/haproxy.cfg`],
          resources: { requests: { cpu: '25m', memory: '32Mi' } },
          // The folder and not the file, which is replaced by a rename.
          volumeMounts: [{ name: 'config', mountPath: CONFIG_FOLDER, readOnly: true }],
        },
      ],
      volumes: [{ name: 'config', hostPath: { path: '/etc/kubernetes/muster-balancer' } }],
    },
  };
}
