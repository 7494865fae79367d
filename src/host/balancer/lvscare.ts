import { formatEndpoint } from '../../util/address.js';

const NAME = 'kube-sealos-lvscare';

/** `--health-schem` is lvscare's own spelling. */
export function lvscareFlags(vip: string, masters: readonly string[], port: number): string[] {
  const servers = masters.flatMap((master) => ['--rs', formatEndpoint(master, port)]);
  return ['--vs', formatEndpoint(vip, port), '--health-path', '/healthz', '--health-schem', 'https', ...servers];
}

/** The pod that sealos gives a worker, which keeps an IPVS rule in step with the masters that are up. */
export function lvscarePod(image: string, flags: readonly string[], nodeAddress: string): object {
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: NAME, namespace: 'kube-system' },
    spec: {
      hostNetwork: true,
      priorityClassName: 'system-node-critical',
      containers: [
        {
          name: NAME,
          image,
          imagePullPolicy: 'IfNotPresent',
          command: ['/usr/bin/lvscare'],
          args: ['care', ...flags],
          env: [{ name: 'LVSCARE_NODE_IP', value: nodeAddress }],
          securityContext: { privileged: true },
          volumeMounts: [{ name: 'lib-modules', mountPath: '/lib/modules', readOnly: true }],
        },
      ],
      volumes: [{ name: 'lib-modules', hostPath: { path: '/lib/modules' } }],
    },
  };
}
