import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseClusterfile } from '../../src/clusterfile/read/read.js';
import { balancerValues } from '../../src/host/balancer/balancer.js';
import { bootKubeletConfig, bootKubeletFlags } from '../../src/host/balancer/boot-kubelet.js';
import { script } from '../../src/host/exec/script.js';
import { describeInSandbox, startSandbox } from './sandbox.js';

const CLUSTER = `apiVersion: apps.sealos.io/v1beta1
kind: Cluster
metadata: { name: prod }
spec: { hosts: [{ ips: [192.0.2.11], roles: [master] }] }`;
const SOCKET = 'unix:///run/containerd/containerd.sock';

const read = (documents = '') => parseClusterfile(`${CLUSTER}\n---\n${documents}`, 'Clusterfile');
const valuesFor = (image: string, apiPort = 6443) =>
  balancerValues({ kind: 'haproxy', image, masters: ['192.0.2.11'] }, { apiPort }, '192.0.2.21');
const containerOf = (values) => parse(values.balancer_manifest).spec.containers[0];

it("starts a worker's balancer with a kubelet that reads the static pods, and knows every key of its configuration", () => {
  const { cluster: desired, warnings } = read(bootKubeletConfig(read().cluster.kubeadm, SOCKET));
  expect(warnings).toEqual([]);
  expect(desired.userKubeadm.kubelet.staticPodPath).toBe('/etc/kubernetes/manifests');
});

it("gives that kubelet the real one's settings, except those that need the cluster", () => {
  const { kubeadm } = read(`apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
failCgroupV1: false
imageServiceEndpoint: unix:///run/shim.sock
serverTLSBootstrap: true
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
nodeRegistration:
  criSocket: /run/cri-dockerd.sock
  kubeletExtraArgs: [{ name: cgroup-root, value: /pods }, { name: cloud-provider, value: external }]`).cluster;
  expect(parse(bootKubeletConfig(kubeadm, SOCKET))).toMatchObject({
    cgroupDriver: 'systemd',
    failCgroupV1: false,
    imageServiceEndpoint: 'unix:///run/shim.sock',
    containerRuntimeEndpoint: 'unix:///run/cri-dockerd.sock',
    serverTLSBootstrap: false,
  });
  expect(bootKubeletFlags(kubeadm, 'w1')).toEqual([
    '--cgroup-root=/pods',
    '--hostname-override=w1',
    '--root-dir=/var/lib/kubelet',
  ]);
});

it('names the default image in full in the pod, and as released in what the plan compares', () => {
  const values = valuesFor(read().cluster.settings.balancerImage);
  expect(containerOf(values).image).toBe('docker.io/library/haproxy:lts-alpine');
  expect(values.balancer_summary).toBe('haproxy:lts-alpine 192.0.2.11');
  expect(containerOf(valuesFor('haproxy:3')).image).toBe('haproxy:3');
});

it('lets haproxy bind a port under 1024, and gives it no such right otherwise', () => {
  expect(containerOf(valuesFor('lb', 443)).securityContext.capabilities.add).toEqual(['NET_BIND_SERVICE']);
  expect(containerOf(valuesFor('lb')).securityContext).toBeUndefined();
});

describeInSandbox("a worker's balancer", () => {
  it('keeps a manifest of release 0.1.0, so that its pod is not restarted, until the image changes', async () => {
    const { sh, write } = await startSandbox();
    const path = '/etc/kubernetes/manifests/muster-balancer.yaml';
    const released = valuesFor('lb').balancer_manifest.replace('image: lb', 'image: haproxy:lts-alpine');
    const update = (image: string) =>
      sh(`set +e\n${script(['balancer'], valuesFor(image), `write_balancer; cat ${path}`)}`);
    await write({ [path]: released });
    expect(await update('haproxy:lts-alpine')).toBe(released.trim());
    expect(await update('haproxy:3')).toContain('image: haproxy:3');
  });
});
