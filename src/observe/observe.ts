import type { KubeadmDocuments } from '../model/desired.js';
import type { ApiView, EtcdView, Live } from '../model/observed.js';
import { messageOf } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import type { Workloads } from '../model/workload.js';
import { controlPlaneTiers, type World } from './clients.js';
import { sightHosts } from './hosts.js';
import { hasLostConnection } from './own-connection.js';
import type { Targets } from './ssh-targets.js';

/** What to look at. The costly parts are read only where the plan will need them. */
export interface Focus {
  readonly addresses: readonly string[];
  /** Hosts that may join. */
  readonly joining: ReadonlySet<string>;
  readonly workloads: boolean;
  /** Asks each master's own API server whether it is ready. */
  readonly apiServers?: boolean;
  /** For work that must not wait for an API that may be down. */
  readonly hostsOnly?: boolean;
  readonly documents?: KubeadmDocuments;
  /** To be looked up in each host's /etc/hosts. */
  readonly names?: readonly string[];
}

/** Looks at the hosts, the API and etcd side by side, so that any number of dead hosts costs one timeout. */
export async function observe(world: World, record: ClusterRecord, targets: Targets, focus: Focus): Promise<Live> {
  const [hosts, controlPlane, readyApiServers] = await Promise.all([
    sightHosts(world, record, targets, focus),
    record.identity && !focus.hostsOnly
      ? observeControlPlane(world, record.identity.externalEtcd, focus.workloads)
      : undefined,
    record.identity && focus.apiServers ? findReadyApiServers(world, record) : undefined,
  ]);
  const seen = { hosts, ...controlPlane?.view, ...(readyApiServers && { readyApiServers }) };
  const looksBroken = seen.trouble !== undefined || seen.etcd?.quorum === false;
  if (!looksBroken || !(await hasLostConnection(world, record, targets, hosts, controlPlane?.errors ?? [])))
    return { at: world.clock.now(), ...seen };
  const trouble = seen.trouble ?? 'The hosts stopped answering.';
  return { at: world.clock.now(), ...seen, etcd: undefined, trouble, troubleCause: 'lost-connection' };
}

async function findReadyApiServers(world: World, record: ClusterRecord): Promise<string[]> {
  const masters = controlPlaneTiers(record).flat();
  const isReady = await Promise.all(masters.map(({ address }) => world.isApiReady(address)));
  return masters.filter((_, index) => isReady[index]).map(({ address }) => address);
}

interface ControlPlane {
  readonly view: Pick<Live, 'api' | 'etcd' | 'trouble' | 'troubleCause'>;
  readonly errors: readonly unknown[];
}

async function observeControlPlane(world: World, externalEtcd: boolean, withWorkloads: boolean): Promise<ControlPlane> {
  const errors: unknown[] = [];
  const trouble = (error: unknown): ControlPlane['view'] => {
    errors.push(error);
    return { trouble: messageOf(error) };
  };
  const api = observeApi(world, withWorkloads).then((view) => ({ api: view }), trouble);
  const etcd = externalEtcd ? {} : await world.etcd.view().then(fromEtcdView, trouble);
  // Without quorum the API cannot answer, so there is no use in waiting for it.
  return { view: etcd.etcd?.quorum === false ? etcd : { ...(await api), ...etcd }, errors };
}

/** A slow etcd is an unknown one, so that no planner takes its members for sick. */
function fromEtcdView(etcd: EtcdView): ControlPlane['view'] {
  if (!etcd.slow) return { etcd };
  return { trouble: 'etcd is slow.', troubleCause: 'slow-etcd' };
}

async function observeApi({ kube }: World, withWorkloads: boolean): Promise<ApiView> {
  const [version, nodes, fences, workloads] = await Promise.all([
    kube.version(),
    kube.nodes.list(),
    kube.fences.list(),
    withWorkloads ? observeWorkloads(kube) : undefined,
  ]);
  return { version, nodes, fences, workloads };
}

/** With a `node`, only its pods and attachments are read. */
export async function observeWorkloads(kube: World['kube'], node?: string): Promise<Workloads> {
  const [pods, budgets, volumes, attachments] = await Promise.all([
    kube.pods.list(node),
    kube.pods.budgets(),
    kube.storage.volumes(),
    kube.storage.attachments(node),
  ]);
  return { pods, budgets, volumes, attachments };
}
