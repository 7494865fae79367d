import type { Observed, ObservedApi, ObservedEtcd, ObserveScope } from '../model/observed.js';
import { messageOf } from '../model/problem.js';
import type { ClusterRecord } from '../model/record.js';
import type { Workloads } from '../model/workload.js';
import { type Clients, controlPlaneTiers } from './clients.js';
import { probeHosts } from './hosts.js';
import { hasLostConnection } from './own-connection.js';
import type { SshTargets } from './ssh-targets.js';

/** Observes the hosts, the API and etcd in parallel, so that any number of dead hosts costs one timeout. */
export async function observe(
  clients: Clients,
  record: ClusterRecord,
  targets: SshTargets,
  scope: ObserveScope,
): Promise<Observed> {
  const [hosts, controlPlane, readyApiServers] = await Promise.all([
    probeHosts(clients, record, targets, scope),
    record.identity && !scope.hostsOnly
      ? observeControlPlane(clients, record.identity.externalEtcd, scope.workloads)
      : undefined,
    record.identity && scope.apiServers ? findReadyApiServers(clients, record) : undefined,
  ]);
  const seen = { hosts, ...controlPlane?.view, ...(readyApiServers && { readyApiServers }) };
  const looksBroken = seen.error !== undefined || seen.etcd?.quorum === false;
  if (!looksBroken || !(await hasLostConnection(clients, record, targets, hosts, controlPlane?.errors ?? [])))
    return { at: clients.clock.now(), ...seen };
  const error = seen.error ?? 'The hosts stopped answering.';
  return { at: clients.clock.now(), ...seen, etcd: undefined, error, errorCause: 'lost-connection' };
}

export async function findReadyApiServers(clients: Clients, record: ClusterRecord): Promise<string[]> {
  const masters = controlPlaneTiers(record).flat();
  const isReady = await Promise.all(masters.map(({ address }) => clients.isApiReady(address)));
  return masters.filter((_, index) => isReady[index]).map(({ address }) => address);
}

interface ControlPlane {
  readonly view: Pick<Observed, 'api' | 'etcd' | 'error' | 'errorCause'>;
  readonly errors: readonly unknown[];
}

async function observeControlPlane(
  clients: Clients,
  externalEtcd: boolean,
  withWorkloads: boolean,
): Promise<ControlPlane> {
  const errors: unknown[] = [];
  const asUnknown = (error: unknown): ControlPlane['view'] => {
    errors.push(error);
    return { error: messageOf(error) };
  };
  const api = observeApi(clients, withWorkloads).then((view) => ({ api: view }), asUnknown);
  const etcd = externalEtcd ? {} : await clients.etcd.observe().then(fromEtcdView, asUnknown);
  // Without quorum the API cannot answer, so there is no use in waiting for it.
  return { view: etcd.etcd?.quorum === false ? etcd : { ...(await api), ...etcd }, errors };
}

/** A slow etcd is reported as unknown, so that no planner treats its members as unhealthy. */
function fromEtcdView(etcd: ObservedEtcd): ControlPlane['view'] {
  if (!etcd.slow) return { etcd };
  return { error: 'etcd is slow.', errorCause: 'slow-etcd' };
}

async function observeApi({ kube }: Clients, withWorkloads: boolean): Promise<ObservedApi> {
  const [version, nodes, fences, workloads] = await Promise.all([
    kube.version(),
    kube.nodes.list(),
    kube.fences.list(),
    withWorkloads ? observeWorkloads(kube) : undefined,
  ]);
  return { version, nodes, fences, workloads };
}

/** With a `node`, only its pods and attachments are read. */
export async function observeWorkloads(kube: Clients['kube'], node?: string): Promise<Workloads> {
  const [pods, budgets, volumes, attachments] = await Promise.all([
    kube.pods.list(node),
    kube.pods.budgets(),
    kube.storage.volumes(),
    kube.storage.attachments(node),
  ]);
  return { pods, budgets, volumes, attachments };
}
