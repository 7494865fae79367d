import type { Etcd } from '../../../src/etcd/etcd.js';
import type { Kube } from '../../../src/kube/kube.js';
import { DEFAULT_ETCD_QUOTA_BYTES, ETCD_FULL } from '../../../src/model/health.js';
import { NoRoute } from '../../../src/model/no-route.js';
import type { MemberStore, ObservedNode } from '../../../src/model/observed.js';
import { messageOf, OperatorError } from '../../../src/model/problem.js';
import type { SshTarget } from '../../../src/model/shell.js';
import type { Cluster, Node, Member, Shared } from '../model/cluster.js';
import type { Host } from '../model/host.js';
import { toDocuments } from '../model/settings.js';
import type { Command } from '../referee.js';
import { fake } from './fake.js';
import { logIn } from './machine.js';
import { fakePods } from './pods.js';
import { sshError } from './run.js';

type Effect<Reply> = (cluster: Cluster, master: SshTarget) => Reply;

export interface Api {
  read<Reply>(effect: Effect<Reply>): Promise<Reply>;
  /** `node` is the name of the host that it concerns. A write that is ignored returns nothing. */
  write<Reply>(what: string, node: string | undefined, effect: Effect<Reply>): Promise<Reply | undefined>;
}

/** Stands in for `Kube` and `Etcd`, which are reached through the first of the `masters` that lets us in and serves. */
export function fakeControlPlane(command: Command, findCluster: () => Cluster, masters: () => SshTarget[]) {
  const { site, run } = command;
  const serves = (cluster: Cluster, host: Host) => cluster.isServedBy(host);
  const runsEtcd = (cluster: Cluster, host: Host) =>
    cluster.memberOf(host)?.learner === false && cluster.answers(cluster.memberOf(host));
  const takesWrites = (cluster: Cluster, host: Host) => runsEtcd(cluster, host) && cluster.hasQuorum();

  function route<Reply>(effect: Effect<Reply>, canServe = serves) {
    const cluster = findCluster();
    const failures = [];
    for (const master of masters()) {
      const { failure } = logIn(command, master);
      if (!failure && cluster && canServe(cluster, site.at(master.address))) return effect(cluster, master);
      failures.push(failure ? sshError(failure) : new Error(`${master.address} refuses the connection.`));
    }
    throw new NoRoute('the control plane', failures);
  }
  const changing =
    <Reply>(what: string, node: string | undefined, effect: Effect<Reply>): Effect<Reply> =>
    (cluster, master) => {
      const host = site.hosts.find(({ name }) => name === node);
      command.report('change', what, host);
      return run.ignores(what) ? undefined : effect(cluster, master);
    };
  const writing =
    <Reply>(effect: Effect<Reply>): Effect<Reply> =>
    (cluster, master) => {
      if (cluster.hasAlarm) throw new OperatorError(ETCD_FULL);
      return effect(cluster, master);
    };
  const api: Api = {
    read: (effect) => run.call(() => route(effect)),
    write: (what, node, effect) => api.read(writing(changing(what, node, effect))),
  };
  const none = () => api.read(() => []);

  const readShared = <Key extends keyof Shared>(key: Key) => run.background(() => route(({ shared }) => shared[key]));
  const writeShared = <Key extends keyof Shared>(key: Key, value: Shared[Key]['value'], version?: string) =>
    run.background(() =>
      route(
        writing((cluster) => {
          command.report('lock');
          if (cluster.shared[key].version !== version) return undefined;
          const written = { version: cluster.newId(), value };
          cluster.shared = { ...cluster.shared, [key]: written };
          return written.version;
        }),
      ),
    );

  const kube = fake<Kube>(command, 'Kube', {
    version: () => api.read(() => site.version),
    access: () =>
      api.read((cluster, master) => ({
        master: { ...master, nodeAddress: master.address },
        ca: cluster.ca,
        kubeconfig: 'admin',
      })),
    configuration: (name: string) =>
      api.read(({ settings }) => {
        const [cluster, kubelet] = toDocuments(settings);
        return { 'kubeadm-config': cluster || '{}', 'kubelet-config': kubelet || '{}' }[name];
      }),
    endpoint: fake<Kube['endpoint']>(command, 'StoredEndpoint', { isPublished: () => api.read(() => true) }),
    reroute() {},
    nodes: fake<Kube['nodes']>(command, 'Nodes', {
      list: (name?: string) =>
        api.read((cluster) =>
          [...cluster.nodes.values()]
            .filter(({ host }) => (name ?? host.name) === host.name)
            .map((node) => toObserved(node, cluster, site.now)),
        ),
      setCordon: (name: string, cordoned: boolean) =>
        api.write(cordoned ? 'cordon' : 'uncordon', name, ({ nodes }) => {
          if (nodes.has(name)) nodes.get(name).cordoned = cordoned;
        }),
      addMarks: async (name, { labels }) =>
        (await api.write('label', name, ({ nodes }) => {
          const node = nodes.get(name);
          if (node) node.labels = { ...node.labels, ...labels };
          return node !== undefined;
        })) ?? true,
      markOutOfService: (name: string) => api.write('mark out of service', name, () => true),
      delete: ({ name, uid }) =>
        api.write('delete Node', name, ({ nodes }) => {
          if (nodes.get(name)?.uid === uid) nodes.delete(name);
        }),
    }),
    fences: fake<Kube['fences']>(command, 'Fences', {
      list: () => api.read(({ fences }) => [...fences.values()]),
      raise: (fence) => api.write('raise fence', fence.name, ({ fences }) => void fences.set(fence.name, fence)),
      lift: (name: string) => api.write('lift fence', name, ({ fences }) => void fences.delete(name)),
      denies: (name: string) => api.read(({ fences }) => fences.has(name)),
    }),
    tokens: fake<Kube['tokens']>(command, 'BootstrapTokens', {
      create: () => api.write('create token', undefined, () => ({ token: 'token', ca: 'ca' })),
      isSigned: () => api.read(() => true),
      revoke: () => api.write('revoke tokens', undefined, () => {}),
    }),
    coordination: fake<Kube['coordination']>(command, 'Coordination', {
      readState: () => readShared('state'),
      writeState: (data, version) => writeShared('state', data, version),
      readLock: () => readShared('lock'),
      writeLock: (state, version) => writeShared('lock', state, version),
    }),
    controlPlane: fake<Kube['controlPlane']>(command, 'ControlPlane', { listSteadyMasters: none }),
    pods: fakePods(command, api),
    storage: fake<Kube['storage']>(command, 'Storage', { volumes: none, attachments: none }),
  });

  const onEtcd = <Reply>(effect: Effect<Reply>, canServe = takesWrites) => run.call(() => route(effect, canServe));
  const etcd = fake<Etcd>(command, 'Etcd', {
    observe: (unprobed?: string) =>
      onEtcd((cluster) => (command.report('observeEtcd'), observeMembers(cluster, unprobed)), runsEtcd),
    members: () => onEtcd(({ members }) => members.map(toListed)),
    removeMember: (id: string) =>
      onEtcd((cluster, master) => {
        const name = cluster.members.find((member) => member.id === id)?.host.name;
        command.report('removeMember', id);
        changing('remove member', name, () => {
          try {
            cluster.removeMember(id);
          } catch (error) {
            throw new OperatorError({ code: 'etcd-error', message: messageOf(error), next: '' });
          }
        })(cluster, master);
      }),
    moveLeader: () => onEtcd(changing('move leader', undefined, () => {})),
    compact: () => onEtcd(changing('compact', undefined, (cluster) => void (cluster.hasLongHistory = false))),
    defragment: (id: string) =>
      onEtcd((cluster, master) => {
        const member = cluster.members.find((each) => each.id === id);
        if (!member || !cluster.runs(member))
          throw new OperatorError({ code: 'etcd-error', message: 'The member does not answer.', next: '' });
        changing('defragment', member.host.name, () => {
          member.isFull &&= cluster.hasLongHistory;
          member.host.restart(['etcd']);
        })(cluster, master);
      }),
    clearNoSpace: () => onEtcd(changing('clear alarm', undefined, (cluster) => void (cluster.alarmedAt = undefined))),
    snapshot: () => onEtcd((cluster) => cluster.snapshot()),
    reroute() {},
  });
  return { kube, etcd };
}

function observeMembers(cluster: Cluster, unprobed?: string) {
  const quorum = cluster.hasQuorum();
  const leader = quorum && cluster.voters.find(cluster.runs);
  const members = cluster.members.map((member) => {
    const answers = member.id !== unprobed && cluster.answers(member);
    const store = answers ? toStore(member, cluster) : undefined;
    return {
      ...toListed(member),
      leader: member === leader,
      store,
      answers,
      healthy: answers && quorum && !member.learner,
    };
  });
  return { quorum, members };
}

function toStore({ isFull }: Member, { hasAlarm, members }: Cluster): MemberStore {
  const bytesInUse = 2 ** 20;
  const alarms = hasAlarm ? [{ alarm: 'NOSPACE', memberId: members[0].id }] : [];
  return { bytes: isFull ? DEFAULT_ETCD_QUOTA_BYTES : bytesInUse, bytesInUse, raftIndex: 1, appliedIndex: 1, alarms };
}

function toListed({ id, name, host, learner }: Member) {
  return { id, name, peerUrls: [`https://${host.address}:2380`], learner };
}

function toObserved(node: Node, cluster: Cluster, now: number): ObservedNode {
  const { host, uid, machineId, master, cordoned, renewedAt } = node;
  const ready = cluster.looksReady(node, now);
  return {
    name: host.name,
    uid,
    machineId,
    bootId: node.bootId,
    addresses: [host.address],
    master,
    ready,
    notReadyReason: ready
      ? undefined
      : node.isUnready
        ? 'PLEG is not healthy.'
        : 'Kubelet stopped posting node status.',
    lacksNetwork: false,
    ...(!ready && host.sickness === 'stopped runtime' && { lacksRuntime: true }),
    cordoned,
    labels: node.labels ?? {},
    taints: [],
    allocatable: {},
    attachedVolumes: 0,
    lease: { stamp: String(renewedAt), ageMs: now - renewedAt },
  };
}
