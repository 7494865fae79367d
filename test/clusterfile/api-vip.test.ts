import { expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';

const read = (apiVip: string, configuration = '') =>
  parseClusterfile(
    `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec: { hosts: [{ ips: [192.0.2.11], roles: [master] }] }
---
apiVersion: muster/v1
kind: Settings
apiVip: ${apiVip}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
${configuration}`,
    'Clusterfile',
  ).cluster.settings.apiVip;

it('reads an address into its canonical form', () => {
  expect(read('{ address: "2001:DB8:0::A", interface: bond0.7 }')).toEqual({
    address: '2001:db8::a',
    interface: 'bond0.7',
  });
});

it.each([
  ['{ interface: eth0 }', '', 'needs an address'],
  ['{ address: 192.0.2.10/24 }', '', 'no port or prefix'],
  ['{ address: api.example.com }', '', 'an IP address'],
  ['{ address: 224.0.0.18 }', '', 'that a host could have'],
  ['{ address: 192.0.2.10, interface: "eth0 }" }', '', 'the name of a network interface'],
  ['{ address: 192.0.2.11 }', '', "Clusterfile:8:20: 192.0.2.11 is a host's address"],
  ['{ address: 10.96.0.9 }', '', "the cluster's serviceSubnet"],
  ['{ address: 192.0.2.10 }', 'controlPlaneEndpoint: 192.0.2.10:6443', 'cannot be controlPlaneEndpoint too'],
  ['{ address: 192.0.2.10 }', 'apiServer: { extraArgs: { bind-address: 192.0.2.11 } }', 'bind-address'],
])('refuses %s %s', (apiVip, configuration, words) => {
  expect(() => read(apiVip, configuration)).toThrow(words);
});
