import { expect, it } from 'vitest';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { bootKubeletConfig } from '../../src/host/balancer/balancer.js';

it("starts a worker's balancer with a kubelet that reads the static pods, and knows every key of its configuration", () => {
  const cluster = `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec: { hosts: [{ ips: [192.0.2.11], roles: [master] }] }`;
  const config = bootKubeletConfig('systemd', 'unix:///run/containerd/containerd.sock');

  const { cluster: desired, warnings } = parseClusterfile(`${cluster}\n---\n${config}`, 'Clusterfile');
  expect(warnings).toEqual([]);
  expect(desired.userKubeadm.kubelet.staticPodPath).toBe('/etc/kubernetes/manifests');
});
