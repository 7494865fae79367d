import { expect } from 'vitest';
import type { Lab } from '../../../tools/lab/lab.js';
import { eventually, get, members } from '../support/checks.js';
import { create, deployment, localVolume } from '../workloads/manifests.js';

/** A pod with a local volume on this worker, a label on its Node, and an object that only etcd knows of. */
export async function startWorkload(lab: Lab, worker: number) {
  await lab.sh(worker, 'mkdir -p /srv && echo kept > /srv/file');
  await lab.kubectl(11, 'label', 'node', `h${worker}`, 'rack=7');
  await lab.kubectl(11, 'create', 'configmap', 'witness', '--from-literal=said=before');
  await create(lab, ...localVolume('data', worker), deployment('shop', { claim: 'data' }));
  await lab.kubectl(11, 'rollout', 'status', 'deployment/shop', '--timeout=3m');
}

/** All that must be the same afterwards. */
export async function identities(lab: Lab, via: number) {
  const { items } = await get(lab, via, 'nodes,pods,persistentvolumes,configmaps');
  const objects = items.map(({ kind, metadata: { name, uid, labels } }) => `${kind} ${name} ${uid} ${labels?.rack}`);
  return { objects, members: (await members(lab, via)).map(({ id }) => id) };
}

export async function expectWorkload(lab: Lab, via: number) {
  const read = ['exec', 'deployment/shop', '--', '/bin/busybox', 'cat', '/data/file'];
  await eventually(() => lab.kubectl(via, ...read).catch(String), 60).toBe('kept');
}

/** The Nodes, etcd and the Service `kubernetes` have the addresses that the hosts have now. */
export async function expectAddresses(lab: Lab, masters: number[], workers: number[]) {
  const [via] = masters;
  const { items } = await get(lab, via, 'nodes');
  expect(Object.fromEntries(items.map(({ metadata, status }) => [metadata.name, status.addresses[0].address]))).toEqual(
    Object.fromEntries([...masters, ...workers].map((n) => [`h${n}`, lab.address(n)])),
  );
  expect(Object.fromEntries((await members(lab, via)).map(({ name, peerUrl }) => [name, peerUrl]))).toEqual(
    Object.fromEntries(masters.map((n) => [`h${n}`, `https://${lab.address(n)}:2380`])),
  );
  const served = async () =>
    (await get(lab, via, 'endpointslice/kubernetes')).endpoints.flatMap(({ addresses }) => addresses).sort();
  await eventually(served, 60).toEqual(masters.map((n) => lab.address(n)).sort());
  for (const n of masters) {
    const leftovers = 'iptables -t nat -S OUTPUT | grep 2380; ls -d /var/lib/etcd/before-* /run/muster-detours; true';
    expect((await lab.sh(n, leftovers)).stdout).toBe('');
  }
}
