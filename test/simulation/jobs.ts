import type { JoinOrder } from '../../src/host/join-order.js';
import type { Host } from './host.js';
import type { Site } from './site.js';

export function* kubeadmInit(site: Site, host: Host, { lineage }: JoinOrder) {
  const disk = claim(host, lineage);
  yield;
  disk.cluster = site.beginCluster();
  yield;
  disk.cluster.beginEtcd(host);
  yield* startKubelet(site, host);
}

export function* kubeadmJoin(site: Site, host: Host, { lineage, balancer, via }: JoinOrder) {
  const { cluster } = site;
  const disk = claim(host, lineage);
  disk.balancer = balancer;
  yield;
  const masters = balancer?.masters ?? [via];
  if (!host.isConnected || !masters.some((address) => cluster.isServedBy(site.at(address))))
    throw new Error('the API does not answer');
  disk.cluster = cluster;
  if (!balancer) {
    yield;
    const seat = cluster.addLearner(host);
    yield;
    disk.memberId = seat.id;
    seat.name = host.name;
    yield;
    cluster.promote(seat);
  }
  yield* startKubelet(site, host);
}

export function* wipe(host: Host) {
  if (host.disk) Object.assign(host.disk, { hasKubelet: false, memberId: undefined });
  yield;
  host.disk = undefined;
}

export function* rebuildEtcd(host: Host) {
  yield;
  host.disk.cluster.beginEtcd(host);
  // etcd is a static pod, so its host has a kubelet however early the join ended, and the job restarts that.
  host.disk.hasKubelet = true;
  host.hasRegistered = false;
}

function claim(host: Host, lineage: string) {
  if (host.disk?.hasKubelet) throw new Error('The host has joined a cluster since it was checked.');
  host.disk = { claim: { lineage, finished: false } };
  return host.disk;
}

function* startKubelet(site: Site, host: Host) {
  yield;
  host.disk.hasKubelet = true;
  host.hasRegistered = false;
  site.pass(0);
  if (!host.hasRegistered) throw new Error('the kubelet did not register');
  yield;
  host.disk.claim.finished = true;
}
