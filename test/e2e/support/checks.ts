import { expect } from 'vitest';
import { Lab } from '../../../tools/lab/lab.js';

// The cluster's own word, by kubectl and etcdctl on master `via`. Nothing here asks muster.

export const namesOf = (hosts: number[]) => hosts.map((n) => `h${n}`).sort();

export function eventually<Value>(read: () => Promise<Value>, seconds = 90) {
  return expect.poll(read, { timeout: seconds * 1000, interval: 700 });
}

export async function get(lab: Lab, via: number, ...args: string[]) {
  return JSON.parse(await lab.kubectl(via, 'get', ...args, '-o', 'json'));
}

/** From each Node's name to whether it is Ready. */
export async function nodes(lab: Lab, via: number) {
  const { items } = await get(lab, via, 'nodes');
  const isReady = (node) =>
    (node.status.conditions ?? []).some(({ type, status }) => type === 'Ready' && status === 'True');
  return Object.fromEntries(items.map((node) => [node.metadata.name, isReady(node)]));
}

export async function members(lab: Lab, via: number) {
  const rows = (await lab.etcdctl(via, 'member', 'list')).split('\n').map((row) => row.split(', '));
  return rows.map(([id, , name, peerUrl, , learner]) => ({ id, name, peerUrl, learner: learner === 'true' }));
}

export async function memberNames(lab: Lab, via: number) {
  return (await members(lab, via)).map(({ name }) => name).sort();
}

/** Exactly these hosts are Ready Nodes, and exactly the masters are healthy voters. */
export async function expectCluster(lab: Lab, masters: number[], workers: number[] = []) {
  const [via] = masters;
  await eventually(() => nodes(lab, via)).toEqual(
    Object.fromEntries(namesOf([...masters, ...workers]).map((name) => [name, true])),
  );
  const seats = (await members(lab, via)).map(({ name, learner }) => (learner ? `${name}, a learner` : name));
  expect(seats.sort()).toEqual(namesOf(masters));
  await lab.etcdctl(via, 'endpoint', 'health', '--cluster');
}

export async function balancerOf(lab: Lab, worker: number) {
  const { stdout } = await lab.sh(worker, 'cat /etc/kubernetes/muster-balancer/haproxy.cfg');
  return [...stdout.matchAll(/^ +server \S+ [\d.]+\.(\d+):/gm)].map(([, n]) => Number(n)).sort();
}

export async function fences(lab: Lab, via: number) {
  const { items } = await get(lab, via, 'validatingadmissionpolicies');
  return items.map(({ metadata }) => metadata.annotations['muster/node']).sort();
}

/** Every trace of Kubernetes on a host. */
export async function tracesOn(lab: Lab, n: number) {
  const { stdout } = await lab.sh(
    n,
    `pgrep -l 'kube|etcd|haproxy|coredns'
     find /etc/kubernetes /var/lib/etcd /var/lib/kubelet /etc/cni/net.d /var/lib/muster /root/.kube/config ! -type d 2> /dev/null
     grep apiserver.cluster.local /etc/hosts
     ip -o link | grep -oE 'cni0|veth[0-9a-f]+'
     { iptables-save; ip6tables-save; } 2> /dev/null | grep -E 'KUBE|CNI-'
     ctr -n k8s.io tasks ls -q 2> /dev/null
     systemctl is-enabled kubelet 2> /dev/null | grep -x enabled
     true`,
  );
  return stdout.split('\n').filter(Boolean);
}
