import type { Document } from '../../model/desired.js';
import type { HostFacts } from '../../model/host-facts.js';
import { etcdDataDir, folderCheck } from '../../model/kubeadm.js';
import { formatList } from '../../util/words.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { apiEndpoint, type PlanInput } from '../plan-input.js';
import { type Finding, isIgnored, orIgnore } from './finding.js';

const MASTER_PORTS = [10250, 10257, 10259];
const ETCD_PORTS = [2379, 2380];

/** Whether another cluster, program or etcd is in the way. */
export function* checkConflicts(
  { name, wanted }: MatchedHost,
  facts: HostFacts,
  document: Document,
  input: PlanInput,
): Iterable<Finding> {
  const { record, desired } = input;
  if (facts.kubernetesFiles.length > 0) {
    const isOurs = facts.ca !== undefined && facts.ca === record.identity?.ca;
    yield {
      code: isOurs ? 'unrecorded-member' : 'other-cluster',
      message: `${name} is already a member of ${isOurs ? 'this cluster, but muster did not join it' : 'another cluster'}: it has ${facts.kubernetesFiles[0]}.`,
      next: 'Take it out of the Clusterfile, or take it out of that cluster and run there: kubeadm reset',
    };
    return;
  }

  const { apiPort, externalEtcd } = record.identity ?? desired;
  const hasBalancer = apiEndpoint(input).kind !== 'external';
  const hasEtcd = wanted?.role === 'master' && !externalEtcd;
  const needed =
    wanted?.role === 'master'
      ? [apiPort, ...MASTER_PORTS, ...(hasEtcd ? ETCD_PORTS : [])]
      : [10250, ...(hasBalancer ? [apiPort] : [])];
  const busy = needed.filter(
    (port) => facts.joinFacts?.listeningPorts.includes(port) && !isIgnored({ check: `Port-${port}` }, document),
  );
  if (busy.length > 0) {
    const message = `${name} needs ${busy.length === 1 ? 'port' : 'ports'} ${formatList(busy.map(String))}, where something else listens.`;
    yield { code: 'port-in-use', message, next: 'Stop that program. To find it, run there: ss -ltnp' };
  }
  if (hasEtcd && facts.hasEtcdData) {
    const message = `${name} has etcd data in ${etcdDataDir(desired.kubeadm)}.`;
    yield { code: 'etcd-data', message, next: 'Move it away, if it is no longer needed.' };
  } else if (hasEtcd && facts.system?.etcdFolderEntry !== undefined) {
    const folder = etcdDataDir(desired.kubeadm);
    const message = `${name} has ${facts.system.etcdFolderEntry} in ${folder}, and kubeadm wants etcd's folder empty.`;
    yield { code: 'etcd-data', message, ...orIgnore('Move it away.', folderCheck(folder)) };
  }
  for (const path of wanted?.role === 'master' ? (facts.system?.manifests ?? []) : []) {
    const message = `${name} has ${path}, which kubeadm will not overwrite.`;
    yield {
      code: 'other-cluster',
      message,
      ...orIgnore('Move it away.', `FileAvailable-${path.replaceAll('/', '-')}`),
    };
  }
}
