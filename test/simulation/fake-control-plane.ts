import type { LiveNode } from '../../src/model/live.js';
import { messageOf, OperatorError } from '../../src/model/problem.js';
import type { SshTarget } from '../../src/model/shell.js';
import { NoRoute } from '../../src/ssh/relay.js';
import type { Cluster, Node, Seat } from './cluster.js';
import { logIn } from './fake-machine.js';
import type { Stage } from './fake-session.js';
import type { Host } from './host.js';

const NOT_READY_AFTER_MS = 40_000;

const failure = (code: string, message: string) => new OperatorError({ code, message, next: '' });

/** Stands for `Kube` and `Etcd`, which are reached through the first of the `masters` that lets us in and serves. */
export function controlPlane(stage: Stage, masters: () => SshTarget[]) {
  const { site, run, referee } = stage;
  const serves = (host: Host) => site.cluster.isServedBy(host);
  const runsEtcd = (host: Host) =>
    site.cluster.seatOf(host)?.learner === false && site.cluster.answers(site.cluster.seatOf(host));
  const through = <Reply>(effect: (cluster: Cluster, master: SshTarget) => Reply, isFit = serves) =>
    run.call(() => {
      const master = site.cluster && masters().find((each) => isFit(site.at(each.address)) && logIn(stage, each).login);
      if (!master) throw new NoRoute('the control plane', [new Error('No master answers.')]);
      return effect(site.cluster, master);
    });
  const onNode = (name: string, effect: (node: Node, cluster: Cluster) => unknown) =>
    through((cluster) => {
      if (cluster.nodes.has(name)) effect(cluster.nodes.get(name), cluster);
      return true;
    });
  const none = () => through(() => []);

  const kube = {
    version: () => through(() => site.version),
    access: () => through((_, master) => ({ master: { ...master, nodeAddress: master.address }, kubeconfig: 'admin' })),
    reroute() {},
    nodes: {
      list: (name) =>
        through(({ nodes }) =>
          [...nodes.values()].filter(({ host }) => (name ?? host.name) === host.name).map((n) => asLive(n, site.now)),
        ),
      setCordon: (name, cordoned) =>
        onNode(name, (node) => {
          if (cordoned) referee.onRemoval(node.host, 'a cordon');
          node.cordoned = cordoned;
        }),
      markOutOfService: (name) => onNode(name, (node) => referee.onOutOfService(node)),
      delete: ({ name, uid }) =>
        onNode(name, (node, { nodes }) => {
          referee.onRemoval(node.host, 'the deletion of a Node');
          if (node.uid === uid) nodes.delete(name);
        }),
    },
    fences: {
      list: () => through(({ fences }) => [...fences.values()]),
      raise: (fence) =>
        through(({ fences }) => {
          referee.onRemoval(site.at(fence.address), 'a fence');
          fences.set(fence.name, fence);
        }),
      lift: (name) => through(({ fences }) => fences.delete(name)),
      denies: (name) => through(({ fences }) => fences.has(name)),
    },
    tokens: {
      create: () => through(() => ({ token: 'token', caCertHash: 'hash' })),
      isSigned: () => through(() => true),
      revoke: () => through(() => {}),
    },
    pods: { list: none, budgets: none },
    storage: { volumes: none, attachments: none },
  };

  const etcd = {
    view: (unprobed) =>
      through((cluster) => {
        run.wasUpset = false;
        const quorum = cluster.hasQuorum();
        const leader = quorum && cluster.voters.find(cluster.runs);
        const members = cluster.seats.map((seat) => {
          const answers = seat.id !== unprobed && cluster.answers(seat);
          return { ...asListed(seat), leader: seat === leader, answers, healthy: answers && quorum && !seat.learner };
        });
        return { quorum, members };
      }, runsEtcd),
    members: () => through(({ seats }) => seats.map(asListed)),
    removeMember: (id) =>
      through((cluster) => {
        referee.onMemberRemoval(id, run.wasUpset);
        try {
          cluster.removeMember(id);
        } catch (error) {
          throw failure('etcd-error', messageOf(error));
        }
      }),
    moveLeader: () => through(() => {}),
    snapshot: none,
    reroute() {},
  };
  return { kube, etcd };
}

function asListed({ id, name, host, learner }: Seat) {
  return { id, name, peerUrls: [`https://${host.address}:2380`], learner };
}

function asLive({ host, uid, machineId, master, cordoned, renewedAt }: Node, now: number): LiveNode {
  const ready = now - renewedAt < NOT_READY_AFTER_MS;
  return {
    name: host.name,
    uid,
    machineId,
    addresses: [host.address],
    master,
    ready,
    trouble: ready ? undefined : 'Kubelet stopped posting node status.',
    lacksNetwork: false,
    cordoned,
    labels: {},
    taints: [],
    allocatable: {},
    attachedVolumes: 0,
    lease: { stamp: String(renewedAt), ageMs: now - renewedAt },
  };
}
