import { advice, muster, type Text } from '../../model/advice.js';
import type { LogName } from '../../model/health.js';
import { ENDPOINT_NAME } from '../../model/kubeadm.js';
import { alarmedMembers } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { isInService } from '../../model/record.js';
import { CONTROL_PLANE_PARTS } from '../../model/rollout.js';
import type { Finding } from '../../model/status.js';
import { formatDuration } from '../../util/duration.js';
import { sortBy } from '../../util/group.js';
import { shellQuote } from '../../util/shell-quote.js';
import { formatList, pluralise } from '../../util/words.js';
import { findRepair, lostFiles } from '../drift/host.js';
import { awaitsConfirmation, hasNoKubernetes } from '../inventory/host-state.js';
import { type Inventory, isMaster, type MatchedHost, type WorkingHost } from '../inventory/match-hosts.js';
import { hasLostEndpoint } from '../membership/balancers.js';
import type { PlanInput } from '../plan-input.js';
import { hasExpired } from '../safety/outage.js';

export const DISK_FULL_PERCENT = 98;
const CLOCK_TOLERANCE_MS = 5000;
/** A kubelet renews its lease every 10 s, and Kubernetes gives up on it after 40 s or more. */
const SILENT_MS = 30_000;

/** etcd itself refuses requests at this distance. */
const MAX_ENTRIES_BEHIND = 5000;

type Sickness = Problem & Pick<Finding, 'log'>;
type Check = (host: WorkingHost, input: PlanInput) => Sickness | undefined;

/**
 * Each check can cause the symptoms of those after it, so only a host's first finding is reported. A full disk stops
 * the runtime, which makes the kubelet exit, which leaves the Node NotReady: the operator is told of the disk.
 */
const CHECKS: readonly Check[] = [
  checkDisks,
  checkFiles,
  checkCertificates,
  checkDrift,
  checkServices,
  checkParts,
  checkEndpoint,
  checkMember,
  checkNode,
  checkProxy,
];

/** The root cause on each sick host that has joined, or whose join waits for it to be well. */
export function diagnoseHosts(input: PlanInput, { entries }: Inventory): (Finding & { host: string })[] {
  const hasJoined = (entry: MatchedHost): entry is WorkingHost =>
    entry.access === 'logged-in' && (entry.recorded?.phase === 'joined' || awaitsConfirmation(entry, input.record));
  const hosts = entries.filter(hasJoined).filter((host) => !hasNoKubernetes(host));
  const offsets = sortBy(
    hosts.filter(isMaster).map(({ facts }) => facts.clockAheadMs),
    Math.abs,
  );
  const clusterClock = offsets[Math.floor((offsets.length - 1) / 2)] ?? 0;
  return hosts.flatMap((host) => {
    const sickness = CHECKS.reduce((found, check) => found ?? check(host, input), checkClock(host, clusterClock));
    return sickness ? [{ host: host.address, name: host.name, ...sickness }] : [];
  });
}

function checkClock({ name, address, facts }: WorkingHost, clusterClock: number): Sickness | undefined {
  const skew = facts.clockAheadMs - clusterClock;
  if (Math.abs(skew) <= CLOCK_TOLERANCE_MS) return undefined;
  return {
    code: 'clock',
    message: `The clock of ${name} is ${formatDuration(Math.abs(skew))} ${skew > 0 ? 'ahead of' : 'behind'} the masters'.`,
    next: advice`Set it, for example with: ${muster('exec', '--ips', address, 'timedatectl set-ntp true')}`,
  };
}

function checkDisks({ name, address, facts }: WorkingHost): Sickness | undefined {
  const disk = facts.health?.disks.find(
    ({ isReadOnly, usedPercent }) => isReadOnly || usedPercent >= DISK_FULL_PERCENT,
  );
  if (!disk) return undefined;
  const { mountPoint, isReadOnly, usedPercent } = disk;
  if (isReadOnly) {
    const next = advice`The kernel does that after a disk error. To see it, run: ${muster('exec', '--ips', address, 'dmesg | tail')}`;
    return { code: 'disk-read-only', message: `On ${name}, ${mountPoint} is read-only.`, next };
  }
  const largest = `du -xh -d 2 ${shellQuote(mountPoint)} | sort -h | tail`;
  const next = advice`Free some space. To see what takes it, run: ${muster('exec', '--ips', address, largest)}`;
  return { code: 'disk-full', message: `On ${name}, ${mountPoint} is ${usedPercent}% full.`, next };
}

function checkFiles(host: WorkingHost, input: PlanInput): Sickness | undefined {
  const lost = host.facts.health ? lostFiles(host.recorded, host.facts.health) : [];
  if (lost.length === 0) return undefined;
  return { code: 'files-missing', message: `${host.name} has lost ${formatList(lost)}.`, next: rebuild(host, input) };
}

function checkCertificates(host: WorkingHost, { observed }: PlanInput): Sickness | undefined {
  if (!hasExpired(host, observed.at)) return undefined;
  const message = `Certificates on ${host.name} have expired.`;
  return { code: 'certificates-expired', message, next: advice`Run: ${muster('certs renew')}` };
}

/** What `apply` repairs by itself. */
function checkDrift(host: WorkingHost): Sickness | undefined {
  const { name, facts } = host;
  const { services = [], manifests = [], pinsName } = findRepair(host) ?? {};
  const { kubelet, runtime, shim, kubeletName } = facts.health ?? {};
  const next = advice`To repair it, run: ${muster('apply')}`;
  const service = [runtime, shim, kubelet].find((each) => each && services.includes(each.unit));
  if (service) {
    const how = service.state === 'stopped' ? 'is stopped' : 'is disabled, and would not start after a reboot';
    return {
      code: service === kubelet ? 'kubelet-down' : 'runtime-down',
      message: `On ${name}, ${service.unit} ${how}.`,
      next,
    };
  }
  if (pinsName) {
    const message = `${name} now calls itself ${kubeletName}, and its kubelet is refused under that name once it restarts.`;
    return { code: 'hostname-changed', message, next };
  }
  if (manifests.length === 0) return undefined;
  return { code: 'not-serving', message: `${name} has lost the manifest of ${formatList(manifests)}.`, next };
}

function checkServices(host: WorkingHost, input: PlanInput): Sickness | undefined {
  const { name, address, facts, node } = host;
  const { kubelet, runtime, shim } = facts.health ?? {};
  if (runtime?.state === 'failing' || (node?.lacksRuntime && runtime?.state === 'running')) {
    const how = runtime.state === 'failing' ? 'keeps exiting' : 'does not answer the kubelet';
    const next = advice`Fix the cause there. For the whole log, run: ${muster('logs', address, '--part', 'runtime')}`;
    return { code: 'runtime-down', message: `On ${name}, ${runtime.unit} ${how}.`, next, log: 'runtime' };
  }
  if (shim?.state === 'failing') {
    const next = advice`Fix the cause there. For its log, run: ${muster('exec', '--ips', address, `journalctl -n 20 -u ${shim.unit}`)}`;
    return {
      code: 'runtime-down',
      message: `On ${name}, ${shim.unit} keeps exiting, so no container can start.`,
      next,
    };
  }
  if (kubelet?.state !== 'failing') return undefined;
  const message = `On ${name}, the kubelet keeps exiting.`;
  return { code: 'kubelet-down', message, next: readOrRebuild(host, 'kubelet', input), log: 'kubelet' };
}

function checkParts(host: WorkingHost, input: PlanInput): Sickness | undefined {
  const { observed } = input;
  // Under this alarm every member fails its health check, and the parts that cannot renew their leases exit.
  if (alarmedMembers(observed.etcd, 'CORRUPT').length > 0) return undefined;
  const parts = observed.rollout?.get(host.address)?.parts ?? [];
  const failing = ['kubelet', ...CONTROL_PLANE_PARTS].flatMap((name) =>
    parts.filter(({ part, serving }) => part === name && !serving),
  );
  const [first] = failing;
  // A part that runs, and only waits for a quorum that other masters have taken away, is not at fault.
  const waitsForOthers =
    !observed.etcd?.quorum && !observed.api && first?.part === 'etcd' && first.process !== undefined;
  if (!first || waitsForOthers) return undefined;
  const { part, process, restarts } = first;
  const how = process === undefined ? 'is not running' : 'fails its health check';
  const message = `On ${host.name}, ${part} ${how}${restarts > 0 ? `, after ${pluralise(restarts, 'restart')}` : ''}.`;
  // A part that runs may only be slow, which is no reason to wipe its host.
  const next = process === undefined ? readOrRebuild(host, part, input) : readLog(host, part);
  return { code: 'not-serving', message, next, log: part };
}

function checkEndpoint(host: WorkingHost, input: PlanInput): Sickness | undefined {
  const { name, facts, recorded } = host;
  const next = advice`To repair it, run: ${muster('apply')}`;
  if (facts.health && recorded.balancer && !facts.balancer)
    return {
      code: 'endpoint-lost',
      message: `The API balancer on ${name} has lost its manifest or its masters.`,
      next,
    };
  if (!hasLostEndpoint(host, input)) return undefined;
  const endpoint = input.record.identity?.endpointName ?? ENDPOINT_NAME;
  return { code: 'endpoint-lost', message: `On ${name}, /etc/hosts no longer leads ${endpoint} to the API.`, next };
}

function checkMember(host: WorkingHost, input: PlanInput): Sickness | undefined {
  const { name, member } = host;
  const { etcd } = input.observed;
  if (!member || !etcd?.quorum) return undefined;
  if (!member.healthy && !member.unknown && !member.learner)
    return {
      code: 'not-serving',
      message: `On ${name}, etcd serves no reads.`,
      next: readLog(host, 'etcd'),
      log: 'etcd',
    };
  const latest = Math.max(...etcd.members.map(({ store }) => store?.raftIndex ?? 0));
  const behind = latest - (member.store?.appliedIndex ?? latest);
  if (behind <= MAX_ENTRIES_BEHIND && !member.unknown) return undefined;
  return {
    code: 'etcd-lagging',
    message: `The etcd on ${name} ${member.unknown ? 'did not answer in time' : `is ${behind} entries behind the leader`}.`,
    next: advice`Check its disk and its load. For its log, run: ${muster('logs', host.address, '--part', 'etcd')}`,
  };
}

function checkNode(host: WorkingHost, input: PlanInput): Sickness | undefined {
  const { name, address, node } = host;
  // While etcd takes no writes no kubelet can renew its lease or report, so a Node says nothing about its host.
  if (!node || input.observed.etcd?.members.some(({ store }) => store?.alarms.length)) return undefined;
  // A kubelet makes its lease only 10 s after its Node.
  const { lease, notReadyReason } = node;
  if (lease ? lease.ageMs > SILENT_MS : notReadyReason?.startsWith('Kubelet stopped posting')) {
    const since = lease ? `for ${formatDuration(lease.ageMs)}` : 'since it joined';
    const message = `The kubelet on ${name} has not reached the API ${since}.`;
    const restart = advice`If it hangs, run: ${muster('exec', '--ips', address, 'systemctl restart kubelet')}`;
    return {
      code: 'kubelet-silent',
      message,
      next: advice`${readLog(host, 'kubelet')}\n${restart}`,
      log: 'kubelet',
    };
  }
  if (node.lacksNetwork) {
    const next = advice`Set network in Settings and run ${muster('apply')}, or install one yourself. If there is one, see its pod on that host.`;
    return { code: 'no-pod-network', message: 'No pod network is set up there, so it runs no pods.', next };
  }
  const logs = advice`For the kubelet's log, run: ${muster('logs', address)}`;
  if (!node.ready)
    return {
      code: 'not-ready',
      message: `${name} is not ready${node.notReadyReason ? `: ${node.notReadyReason.replace(/\.$/, '')}` : ''}.`,
      next: logs,
    };
  if (!node.pressures) return undefined;
  const message = `${name} has ${formatList(node.pressures)}, so it takes no new pods and may evict some.`;
  return { code: 'node-pressure', message, next: advice`Free what it lacks. ${logs}` };
}

function checkProxy(host: WorkingHost, { observed }: PlanInput): Sickness | undefined {
  const { name } = host;
  const own =
    observed.systemPods?.filter(({ node, labels }) => node === name && labels['k8s-app'] === 'kube-proxy') ?? [];
  const [pod] = own;
  if (!pod || own.some(({ ready }) => ready)) return undefined;
  return {
    code: 'proxy-down',
    message: `On ${name}, kube-proxy is not running (${pod.waiting ?? 'starting'}), so Services there go out of date.`,
    next: readLog(host, 'kube-proxy'),
    log: 'kube-proxy',
  };
}

function readLog({ address }: WorkingHost, log: LogName): Text {
  return advice`For the whole log, run: ${muster('logs', address, '--part', log)}`;
}

function readOrRebuild(host: WorkingHost, log: LogName, input: PlanInput): Text {
  return advice`${readLog(host, log)}\n${rebuild(host, input)}`;
}

/** A join needs another master that works. */
function rebuild({ address }: WorkingHost, { record, observed }: PlanInput): Text {
  const hasOther = [...record.hosts.values()].some(
    (other) => other.role === 'master' && other.address !== address && isInService(other),
  );
  const when = observed.api ? '' : ' once the API is back';
  if (hasOther) return advice`To wipe it and join it again${when}, run: ${muster('node rebuild', address)}`;
  return advice`If a setting is the cause, apply the earlier Clusterfile. If its data is lost, run: ${muster('etcd restore', 'FILE')}`;
}
