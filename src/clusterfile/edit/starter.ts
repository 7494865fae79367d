import { stringify } from 'yaml';
import type { Login } from '../../model/login.js';
import { parseEndpoint } from '../../util/address.js';
import { parseHostList } from '../host-list.js';
import { API_VERSIONS } from '../read/documents.js';
import { toSshFields } from '../read/login.js';
import { WRITING_STYLE } from '../yaml/splice.js';

/** What `muster init` puts in a file. Hosts are addresses, ranges and CIDRs. */
export interface Starter {
  readonly name: string;
  readonly masters: readonly string[];
  readonly nodes: readonly string[];
  readonly login: Login;
  readonly kubernetes: string;
  readonly network: string;
  readonly apiVip?: string;
}

const IPV6_SUBNETS = `---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
# These cannot change later, and must not overlap the hosts' networks.
networking: { podSubnet: 'fd00:10:244::/56', serviceSubnet: 'fd00:10:96::/112' }
`;

/** A first Clusterfile for stock machines, with comments for someone who has not read the manual. */
export function starterClusterfile({ name, masters, nodes, login, kubernetes, network, apiVip }: Starter): string {
  const lines = [
    `apiVersion: ${API_VERSIONS.Cluster[0]}`,
    'kind: Cluster',
    'metadata:',
    `  name: ${inline(name)}`,
    'spec:',
    '  # Root, or a user with sudo. muster tries your SSH keys, and asks if it needs a password.',
    `  ssh: ${inline(toSshFields(login))}`,
    '  # To add or remove a host, edit these lists and run: muster apply',
    '  hosts:',
    ...hostGroup('master', masters),
    ...hostGroup('node', nodes),
    '---',
    'apiVersion: muster/v1',
    'kind: Settings',
    '# muster installs containerd and Kubernetes. To upgrade, raise the version.',
    `install: ${inline({ kubernetes })}`,
    '# The pod network: flannel, calico, cilium or none. It cannot change later.',
    `network: ${inline(network)}`,
    ...(apiVip === undefined
      ? []
      : [
          "# The address for kubectl: a free one on the masters' subnet. It moves when a master dies.",
          `apiVip: ${inline({ address: apiVip })}`,
        ]),
  ];
  const [firstMaster = ''] = parseHostList(masters.join(','));
  return `${lines.join('\n')}\n${parseEndpoint(firstMaster)?.address.includes(':') ? IPV6_SUBNETS : ''}`;
}

/** A range stays as it was typed. A Clusterfile has no CIDRs, so those become their addresses. */
function hostGroup(role: string, hosts: readonly string[]): string[] {
  const ips = hosts.flatMap((entry) => {
    const endpoints = parseHostList(entry);
    return entry.includes('/') ? endpoints : [entry];
  });
  return ips.length > 0 ? [`    - roles: [${role}]`, `      ips: ${inline(ips).replace(/^\[ (.*) \]$/, '[$1]')}`] : [];
}

function inline(value: unknown): string {
  return stringify(value, {
    ...WRITING_STYLE,
    collectionStyle: 'flow',
    blockQuote: false,
    doubleQuotedAsJSON: true,
  }).trimEnd();
}
