import type { HostProbe, Member, Observed, ObservedNode } from '../../src/model/observed.js';
import type { ClusterRecord, HostRecord } from '../../src/model/record.js';

const CONDITIONS = [
  // What we find at its address. Of these, only a host that is `dead` or `reinstalled` has stopped its kubelet and its etcd.
  ...['dead', 'hidden', 'refuses-login', 'new-key', 'reinstalled'],
  // What the cluster has of it.
  ...['no-node', 'no-member', 'learner', 'fenced'],
  // Its etcd has started since the quorum went, and answers nobody.
  'rebooted',
  // Somebody has run `kubeadm reset` on it.
  'reset',
  // It answers over SSH, but its etcd does not run.
  'etcd-down',
  // It answers at its `newAddressOf`: instead of at its own, or as well.
  ...['moved', 'cloned'],
];

export interface Host {
  name: string;
  isMember: boolean;
  is: string[];
  record?: Partial<HostRecord>;
  facts?: object;
  joinFacts?: object;
}

export const CA = 'our CA';
const CAPACITY = { cpu: 4000, memory: 2 ** 33, pods: 110 };

export const words = (text = '') => text.split(' ').filter(Boolean);
export const roleOf = (name: string) => ({ m: 'master', w: 'node', s: 'spare' })[name[0]];
export const addressOf = (name: string) => `192.0.2.${{ m: 10, w: 20, s: 30 }[name[0]] + Number(name.slice(1))}`;
export const newAddressOf = (name: string) => addressOf(name).replace('192.0.2', '198.51.100');
const memberIdOf = (name: string) => `387fd5a774f648${addressOf(name).slice(-2)}`;
const peerUrlsOf = (name: string) => [`https://${addressOf(name)}:2380`];

export function recordOf({ name, record }: Host, all: Host[], endpoint?: string): HostRecord {
  const role = record?.role ?? (roleOf(name) === 'master' ? 'master' : 'node');
  const masters = all.filter(
    (host) => host.isMember && roleOf(host.name) === 'master' && !['tombstone', 'joining'].includes(host.record?.phase),
  );
  return {
    address: addressOf(name),
    role,
    phase: 'joined',
    logins: [{ password: 'recorded' }],
    hostKey: `key of ${name}`,
    machineId: `id of ${name}`,
    name,
    nodeAddress: addressOf(name),
    ca: CA,
    ...(role === 'master' && { memberId: memberIdOf(name), peerUrls: peerUrlsOf(name) }),
    ...(role === 'node' && !endpoint && { balancer: masters.map((master) => addressOf(master.name)) }),
    ...record,
  };
}

export function liveOf(hosts: Host[], record: ClusterRecord, { version, workloads, fences, strays }): Observed {
  const unknown = hosts.flatMap(({ is }) => is).find((word) => !CONDITIONS.includes(word));
  if (unknown) throw new Error(`"${unknown}" is none of ${CONDITIONS.join(', ')}.`);
  const recorded = ({ name }: Host) => record.hosts.get(addressOf(name));
  const canProbe = (host: Host) => host.isMember && recorded(host).phase !== 'joining';
  const peerProbe = hosts.find((host) => canProbe(host) && host.is.every((word) => word === 'rebooted'))?.name;
  const seen = {
    at: Date.UTC(2030, 0),
    hosts: new Map(hosts.map((host) => [addressOf(host.name), sightingOf(host, recorded(host), peerProbe, version)])),
  };
  for (const host of hosts.filter(({ is }) => is.includes('moved') || is.includes('cloned'))) {
    const address = newAddressOf(host.name);
    const there = { ...host, is: [], facts: { addresses: [address], ...host.facts } };
    seen.hosts.set(address, sightingOf(there, recorded(host), peerProbe, version));
  }
  if (!record.identity) return seen;

  const inside: Host[] = [
    ...hosts.filter((host) => host.isMember && recorded(host).phase !== 'tombstone'),
    ...Object.entries(strays ?? {}).map(([name, is]) => ({ name, isMember: false, is: words(is as string) })),
  ];
  const seated = inside.filter(({ name, is }) => roleOf(name) === 'master' && !is.includes('no-member'));
  const voters = seated.filter(({ is }) => !is.includes('learner'));
  const quorum = voters.filter(runs).length * 2 > voters.length;
  const etcd = { quorum, members: seated.map((host) => memberOf(host, quorum, host === voters.find(runs))) };
  const answers = (host: Host) => runs(host) && (quorum || !host.is.includes('rebooted'));
  if (!voters.some(answers)) return { ...seen, error: 'No master answers.' };
  if (!quorum) return { ...seen, etcd };

  const fenced = [...words(fences), ...hosts.filter(({ is }) => is.includes('fenced')).map(({ name }) => name)];
  const api = {
    version,
    nodes: inside.filter(({ is }) => !is.includes('no-node')).map(nodeOf),
    fences: fenced.map((name) => ({ name, address: addressOf(name) })),
    workloads: workloads && workloadsOf(workloads),
  };
  return { ...seen, etcd, api };
}

const runs = ({ is }: Host) =>
  !['dead', 'moved', 'reinstalled', 'reset', 'etcd-down'].some((word) => is.includes(word));

function sightingOf(host: Host, recorded: HostRecord | undefined, peerProbe: string, version: string): HostProbe {
  const { name, is } = host;
  const address = addressOf(name);
  const failing = (failure, message) => ({ failure, problem: { code: failure, message, next: 'Check the host.' } });
  if (is.includes('dead') || is.includes('hidden') || is.includes('moved')) {
    const silence = failing('unreachable', `${address} did not answer in 3s.`);
    return recorded && peerProbe
      ? { ...silence, peerProbe: { name: peerProbe, reached: is.includes('hidden') } }
      : silence;
  }
  if (is.includes('refuses-login')) return failing('login-refused', `${address} refused the login of root.`);
  if (is.includes('new-key')) return failing('host-key-changed', `${address} shows a new host key.`);

  const isNew = is.includes('reinstalled');
  const hasOurs = recorded !== undefined && !isNew && !is.includes('reset');
  const software = { kubeadm: version, kubelet: version, criSocket: 'unix:///run/containerd/containerd.sock' };
  const facts = {
    hostname: name,
    machineId: `${isNew ? 'new ' : ''}id of ${name}`,
    addresses: [address],
    clockAheadMs: 0,
    architecture: 'amd64',
    ca: hasOurs ? CA : undefined,
    kubernetesFiles: hasOurs ? ['/etc/kubernetes/kubelet.conf'] : [],
    hasEtcdData: hasOurs && recorded.role === 'master',
    balancer: hasOurs && recorded.balancer ? { image: 'haproxy:lts-alpine', masters: recorded.balancer } : undefined,
    joinFacts: {
      ...software,
      listeningPorts: [],
      swapOn: false,
      architecture: 'amd64',
      capacity: CAPACITY,
      ...host.joinFacts,
    },
    ...host.facts,
  };
  return { hostKey: `${isNew ? 'new ' : ''}key of ${name}`, login: { password: 'recorded' }, facts };
}

function memberOf(host: Host, quorum: boolean, leads: boolean): Member {
  const { name, is } = host;
  const learner = is.includes('learner');
  const answers = runs(host) && !learner;
  const health = { leader: quorum && leads, answers, healthy: quorum && answers };
  return { id: memberIdOf(name), name: learner ? '' : name, peerUrls: peerUrlsOf(name), learner, ...health };
}

function nodeOf(host: Host): ObservedNode {
  const { name, record } = host;
  const master = roleOf(name) === 'master';
  return {
    name,
    uid: `uid of ${name}`,
    machineId: record?.machineId ?? `id of ${name}`,
    addresses: [addressOf(name)],
    master,
    ready: runs(host),
    lacksNetwork: false,
    cordoned: record?.phase === 'removing' || ['maintenance', 'reboot'].includes(record?.cordonedFor),
    labels: { 'kubernetes.io/hostname': name },
    taints: master ? [{ key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' }] : [],
    allocatable: CAPACITY,
    attachedVolumes: 0,
    lease: { stamp: 'stamp', ageMs: runs(host) ? 4000 : 41 * 60_000 },
  };
}

function workloadsOf({ pods = [], budgets = [], volumes = [], attachments = [] }) {
  const namespace = 'shop';
  const usual = { namespace, ready: true, finished: false, labels: {}, requests: {}, nodeSelector: {} };
  const empty = { finalizers: [], tolerations: [], emptyDirs: [], claims: [] };
  return {
    pods: pods.map(({ owner, ...pod }) => ({
      ...usual,
      ...empty,
      uid: pod.name,
      owner: owner && { kind: owner, namespace, name: pod.name.split('-')[0] },
      ...pod,
    })),
    budgets: budgets.map((budget) => ({ namespace, ...budget })),
    volumes,
    attachments,
  };
}
