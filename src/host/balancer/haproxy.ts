import { DEFAULT_SETTINGS } from '../../model/settings.js';
import { formatEndpoint } from '../../util/address.js';

const CONFIG_FOLDER = '/usr/local/etc/haproxy/muster';

export function haproxyConfig(masters: readonly string[], port: number): string {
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

export function haproxyPod(image: string, port: number): object {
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
          image: haproxyImage(image),
          imagePullPolicy: 'IfNotPresent',
          command: ['haproxy', '-W', '-db', '-f', `${CONFIG_FOLDER}/haproxy.cfg`],
          // The image's own user may not bind a low port.
          securityContext:
            port < 1024 ? { runAsUser: 0, capabilities: { drop: ['ALL'], add: ['NET_BIND_SERVICE'] } } : undefined,
          resources: { requests: { cpu: '25m', memory: '32Mi' } },
          // Mounts the folder, because the file is replaced by a rename.
          volumeMounts: [{ name: 'config', mountPath: CONFIG_FOLDER, readOnly: true }],
        },
      ],
      volumes: [{ name: 'config', hostPath: { path: '/etc/kubernetes/muster-balancer' } }],
    },
  };
}

/** CRI-O refuses a short name. The setting keeps it, because saved plans and hosts' summaries have it. */
export function haproxyImage(image: string): string {
  return image === DEFAULT_SETTINGS.balancerImage ? `docker.io/library/${image}` : image;
}
