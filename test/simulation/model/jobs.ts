import type { JoinPart, KubeadmInput } from '../../../src/host/kubeadm/input.js';
import { CONTROL_PLANE_PARTS } from '../../../src/model/rollout.js';
import type { WipeScope } from '../../../src/model/wipe.js';
import { Host } from './host.js';
import { fromDocuments, isFatal, type Settings } from './settings.js';
import type { Unit } from './sickness.js';
import { Site } from './site.js';

export function* kubeadmInit(site: Site, host: Host, { lineage, documents }: KubeadmInput) {
  const disk = claim(host, lineage);
  yield;
  disk.settings = fromDocuments(documents);
  disk.cluster = site.createCluster(disk.settings);
  disk.certificate = host.newCertificate();
  yield;
  disk.cluster.startEtcd(host);
  if (isFatal(disk.settings)) throw new Error('the control plane did not become healthy');
  yield* startKubelet(site, host);
}

export function* kubeadmJoin(site: Site, host: Host, input: KubeadmInput, part: JoinPart = 'whole') {
  if (part !== 'from-etcd') yield* prepareJoin(site, host, input);
  if (part === 'before-etcd') return;
  const { disk } = host;
  if (!input.balancer) {
    yield;
    const member = disk.cluster.addLearner(host);
    yield;
    disk.memberId = member.id;
    member.name = host.name;
    yield;
    disk.cluster.promote(member);
  }
  yield* startKubelet(site, host);
}

function* prepareJoin(site: Site, host: Host, { lineage, balancer, via }: KubeadmInput) {
  const { cluster } = site;
  const disk = claim(host, lineage);
  disk.balancer = balancer;
  yield;
  const masters = balancer?.masters ?? [via];
  if (!host.isConnected || !masters.some((address) => cluster.isServedBy(site.at(address))))
    throw new Error('the API does not answer');
  Object.assign(disk, { cluster, settings: cluster.settings });
  if (!balancer) disk.certificate = host.newCertificate();
}

/** The operator's files that a wipe of this scope deletes. */
export function filesTaken(host: Host, { folders = [], files = [], spared = [] }: WipeScope = {}) {
  const isIn = (roots: readonly string[], path: string) => roots.some((root) => `${path}/`.startsWith(`${root}/`));
  return host.ownFiles.filter(
    (path) => isIn([...folders, ...files], path) && !isIn([...spared, ...host.inventory], path),
  );
}

export function* wipe(host: Host, scope: WipeScope) {
  if (host.disk) Object.assign(host.disk, { hasKubelet: false, memberId: undefined, saved: {} });
  const taken = filesTaken(host, scope);
  host.ownFiles = host.ownFiles.filter((path) => !taken.includes(path));
  yield;
  Object.assign(host, { disk: undefined, upload: undefined, inventory: [], wasWiped: true });
}

export function* rebuildEtcd(host: Host) {
  yield;
  host.disk.cluster.startEtcd(host);
  // etcd is a static pod, so its host has a kubelet however early the join ended, and the job restarts that.
  Object.assign(host.disk, { hasKubelet: true, isStopped: false });
  host.restart(['kubelet']);
}

export function* stopControlPlane(host: Host) {
  yield;
  if (host.disk) host.disk.isStopped = true;
}

export function* restoreEtcd(host: Host, { lineage, documents }: KubeadmInput) {
  const { upload } = host;
  if (!upload) throw new Error('there is no snapshot');
  const disk = (host.disk ??= { claim: { lineage, finished: true }, saved: {} });
  Object.assign(disk, { claim: { lineage, finished: true }, isStopped: true, memberId: undefined });
  disk.cluster = upload.cluster;
  disk.settings ??= fromDocuments(documents);
  disk.certificate ??= host.newCertificate();
  yield;
  disk.cluster.restore(upload);
  host.upload = undefined;
  host.cure('corrupt member');
  yield* rebuildEtcd(host);
}

export function* reconfigure(site: Site, host: Host, settings: Settings, undoAfterMs: number) {
  host.disk.saved.configuration ??= { settings: host.disk.settings };
  host.rollsBackAt = site.now + undoAfterMs;
  yield;
  host.configure(settings);
}

export function* renewCertificates(host: Host) {
  host.rollBack('configuration');
  host.disk.saved.certificates = { certificate: host.disk.certificate };
  yield;
  host.disk.certificate = host.newCertificate();
  host.restart([...CONTROL_PLANE_PARTS, 'kubelet']);
}

export function* repair(host: Host, units: readonly Unit[]) {
  for (const unit of units) {
    yield;
    if (unit === 'kubelet' && host.hasStopped(unit)) host.hasRegistered = false;
    host.cure(`stopped ${unit}`, `disabled ${unit}`);
  }
}

/** A job of one stage. */
export function* atOnce(effect: () => unknown) {
  yield;
  effect();
}

function claim(host: Host, lineage: string) {
  if (host.disk?.hasKubelet) throw new Error('The host has joined a cluster since it was checked.');
  host.disk = { claim: { lineage, finished: false }, saved: {} };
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
