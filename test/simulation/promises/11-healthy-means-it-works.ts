import type { Role } from '../../../src/model/desired.js';
import type { ProblemCode } from '../../../src/model/problem-code.js';
import { CONTROL_PLANE_PARTS } from '../../../src/model/rollout.js';
import type { Status } from '../../../src/model/status.js';
import { advises } from '../advice.js';
import type { Host } from '../model/host.js';
import { isFatal } from '../model/settings.js';
import type { Sickness } from '../model/sickness.js';
import type { Site } from '../model/site.js';
import type { PromiseCheck } from '../referee.js';

const CODES: Record<Sickness, ProblemCode> = {
  'stopped kubelet': 'kubelet-down',
  'disabled kubelet': 'kubelet-down',
  'broken kubelet': 'kubelet-down',
  'stopped runtime': 'runtime-down',
  'disabled runtime': 'runtime-down',
  'corrupt member': 'not-serving',
  'lost API name': 'endpoint-lost',
};

/** `converge` also requires that the advice of `status` cures every sickness, and that it then says healthy. */
export const healthyMeansItWorks: PromiseCheck = {
  number: 11,
  name: 'healthy means that it works',
  check({ site, line, listed, run, operator }, require, { labels }) {
    /** It is a joined host that lets us in, and nothing but its sickness, if it has one, is wrong with it. */
    function isPlainCase(host: Host) {
      const { phase, machineId, role, maintenance } = operator.folder.record.hosts.get(host.address) ?? {};
      const isJoined = phase === 'joined' && machineId === host.machineId && listed.get(host.address) === role;
      const hasOtherFault = host.hasExpired || host.crashing || host.isUnready || isFatal(host.disk?.settings);
      const isSettled =
        host.disk?.hasKubelet &&
        !host.disk.isStopped &&
        !(Math.max(...Object.values(host.restartedAt)) > run.began - 10_000);
      return isJoined && host.isReachable && isSettled && !hasOtherFault && !maintenance;
    }

    function checkCauses({ problems }: Status) {
      const { cluster } = site;
      // Once a restore has begun, the etcd of the other masters is about to be replaced, and is not asked.
      const { restore } = operator.folder.record;
      const asked = site.hosts.filter(({ address }) => restore?.phase !== 'begun' || address === restore.seed);
      const isFull = cluster?.hasAlarm && asked.some((host) => isPlainCase(host) && cluster.isServedBy(host));
      require(!isFull || problems.some(({ code }) => code === 'etcd-full'), 'status does not say that etcd is full');
      for (const host of site.hosts.filter(isPlainCase)) {
        const { name, address, sickness } = host;
        const own = problems.filter((problem) => problem.host === address);
        // A master whose control plane is down has a worse fault than a lost name.
        const isMasked = sickness === 'lost API name' && host.isMaster && !cluster?.isServedBy(host);
        if (sickness && !isMasked)
          require(own.some(({ code }) => code === CODES[sickness]), `status does not name the ${sickness} of ${name}`);
        if (!sickness && isFull && cluster.isReachedBy(host))
          require(!own.some(({ next }) => advises(next, 'node rebuild')), `${name} is blamed for a full etcd`);
      }
    }

    return {
      begin() {
        // These give up a host, or the cluster, and with it the rebuild.
        const givesUp = /^(node (remove|replace|forget|cleanup)|reset|abort|watch|etcd re)/.test(line.name);
        for (const address of labels.keys()) if (givesUp || !listed.has(address)) labels.delete(address);
      },
      status(status) {
        if (run.hostLostAt !== undefined) return;
        const problem = findProblem(site, listed);
        require(!status.healthy || !problem, `status says healthy, but ${problem}`);
        if (!run.fault) checkCauses(status);
      },
      change(what, host) {
        if (line.name !== 'node rebuild' || what !== 'delete Node') return;
        const kept = site.cluster.nodes.get(host.name)?.labels;
        if (kept) labels.set(host.address, kept);
      },
      event(event) {
        if (event.event !== 'step-finished' || event.kind !== 'join' || event.outcome !== 'done') return;
        const has = site.cluster.nodes.get(event.name)?.labels ?? {};
        const lost = Object.keys(labels.get(event.host) ?? {}).find((key) => !(key in has));
        require(!lost, `${event.name} is rebuilt, and has lost its label ${lost}`);
        labels.delete(event.host);
      },
    };
  },
};

/** The hosts that should be in service: those that are listed, with a spare in the place of each that it stands in for. */
export function expectedHosts({ record }: Site, listed: ReadonlyMap<string, Role>) {
  const expected = new Map([...listed].filter(([, role]) => role !== 'spare'));
  for (const { address, role, phase, standsInFor } of record.hosts.values()) {
    if (!standsInFor || phase === 'tombstone') continue;
    expected.set(address, role);
    if (record.hosts.get(standsInFor)?.phase !== 'joined') expected.delete(standsInFor);
  }
  return expected;
}

export function findProblem(site: Site, listed: ReadonlyMap<string, Role>) {
  const { cluster } = site;
  if (!cluster?.isServed || cluster.hasAlarm) return 'no write goes through';
  if (!cluster.schedules) return 'no scheduler runs';
  for (const address of expectedHosts(site, listed).keys()) {
    const host = site.at(address);
    const node = cluster.nodes.get(host.name);
    if (!node || !cluster.isInService(node)) return `${host.name} is not in service`;
    if (host.sickness) return `${host.name} has a ${host.sickness}`;
    const down = host.isMaster && CONTROL_PLANE_PARTS.find((part) => !host.runs(part));
    if (down) return `${down} is down on ${host.name}`;
  }
  return undefined;
}
